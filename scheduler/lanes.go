package scheduler

import (
	"cmp"
	"slices"
	"time"
)

// This file is most of W10: tasks are fitted to the sizes of their partitions. Large
// ones start first, and small neighbours are launched together into one slot.
// Each stays an attempt of its own, so outputs, results and retries are as ever.

const (
	largeFactor = 1.5 // times the mean input
	// A host that has lagged this often leaves large tasks to others, if they are few.
	leastLagging = 2
	fewLarge     = 256

	laneBytes = 64 << 20
	laneTime  = 50 * time.Millisecond
	laneTasks = 64
)

// startLargestFirst keeps a large partition from starting last and ending alone.
func (s *Scheduler) startLargestFirst(set *taskSet) {
	var large []*task
	for i := range slices.Backward(set.tasks) {
		if t := &set.tasks[i]; set.workload.isLarge(t) {
			large = append(large, t)
		}
	}
	set.workload.large = len(large)
	slices.SortStableFunc(large, func(a, b *task) int { return cmp.Compare(a.bytes, b.bytes) })
	for _, t := range large { // queues are stacks
		s.dequeue(t)
		s.enqueue(&set.pending, t)
	}
}

func (w *workload) isLarge(t *task) bool { return t.bytes > largeFactor*w.taskBytes }

// keepsLargeFrom reports whether e is too slow for the set's large tasks, where
// one would outlast the stage. It does so only while e surely has others to run.
func (set *taskSet) keepsLargeFrom(e *executor) bool {
	large := set.workload.large
	return e.host.lagging >= leastLagging && large <= fewLarge && large < set.pending.size() && len(set.exclusions.barred) == 0
}

// A lane is the attempts that share a slot, in the order in which they run.
type lane struct{ attempts []*attempt }

// fillSlot launches t and, if the set's tasks have proved tiny, others behind it.
func (s *Scheduler) fillSlot(set *taskSet, t *task, e *executor, locality Locality) {
	first := s.launch(set, t, e, locality, nil)
	if !s.cfg.Tuned || first.speculative {
		return
	}
	var (
		shared *lane
		bytes  = t.bytes
	)
	busy, known := s.expected(set, t, locality == ProcessLocal)
	// Half is left for the other slots, so that they all end together.
	for range min(laneTasks-1, set.pending.size()/(2*s.live.size*s.slots)) {
		next, nextLocality := set.pick(e, locality)
		if !known || next == nil || next.queuedIn != &set.pending {
			return
		}
		var takes time.Duration
		takes, known = s.expected(set, next, nextLocality == ProcessLocal)
		if busy, bytes = busy+takes, bytes+next.bytes; !known || busy > laneTime || bytes > laneBytes {
			return
		}
		if shared == nil {
			shared = &lane{[]*attempt{first}}
			first.lane = shared
		}
		s.launch(set, next, e, nextLocality, shared)
	}
}

// join puts a at the back, and returns the attempt that it follows.
func (l *lane) join(a *attempt) AttemptID {
	ahead := l.attempts[len(l.attempts)-1]
	a.lane, a.waiting = l, true
	l.attempts = append(l.attempts, a)
	return ahead.id
}

// leaveSlot reports whether the end of a leaves its slot free. If not, the next
// attempt in its lane may have its turn.
func (s *Scheduler) leaveSlot(a *attempt) bool {
	l := a.lane
	if l == nil {
		return true
	}
	if l.attempts = without(l.attempts, a); len(l.attempts) == 0 {
		return true
	}
	if next := l.attempts[0]; next.waiting && a.executor.state != removed {
		next.set.workload.launchSum += (s.now - next.launched).Seconds()
		next.waiting, next.launched = false, s.now
	}
	return false
}
