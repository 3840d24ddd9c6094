package scheduler

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"
)

// taskSet is one attempt of a stage (D1).
type taskSet struct {
	stage  *stage
	number int
	job    JobID
	pool   *pool
	epoch  int // D9

	tasks   []task // by partition
	done    int
	failed  int // counted failures
	pending taskIndex
	copies  taskIndex
	running []*attempt

	zombie    bool      // it launches nothing any more (D12)
	void      bool      // and its successes are ignored (D13)
	held      bool      // it launches nothing for now (W8)
	heldAfter AttemptID // the last attempt launched before it was last held

	delay        delay
	speculation  speculation
	workload     workload
	exclusions   setExclusions
	lastFailure  TaskFailed               // the last counted one
	exceptions   map[string]*exceptionLog // U5
	stuck        entry[*taskSet]          // listed while X8 applies
	waitedInVain bool                     // for an executor elsewhere (W6)
}

type task struct {
	partition int
	places    []*place   // where it prefers to run
	queuedIn  *taskIndex // nil if neither it nor a copy is pending
	latest    *attempt
	bytes     float64 // of input, under the tuned policy
	failures  int32   // counted ones (U4)
	done      bool
}

type attempt struct {
	id       AttemptID
	set      *taskSet
	task     *task
	executor *executor
	previous *attempt // of the same task
	number   int32
	position int32 // in set.running
	launched time.Duration

	started, killed, ended bool
	speculative            bool
	locality               Locality
	waiting                bool  // for its turn in its lane
	lane                   *lane // nil if it has a slot to itself

	rate  float64         // records a second, at the last heartbeat (S7)
	watch entry[*attempt] // in speculation.candidates
}

func (a *attempt) describe() Task {
	return Task{a.id, a.set.stage.id, a.set.number, a.task.partition, int(a.number), a.executor.id, a.executor.host.name}
}

// attempts yields the task's attempts, latest first.
func (t *task) attempts() iter.Seq[*attempt] {
	return func(yield func(*attempt) bool) {
		for a := t.latest; a != nil && yield(a); {
			a = a.previous
		}
	}
}

func (s *Scheduler) newTaskSet(st *stage, partitions []int) *taskSet {
	set := &taskSet{
		stage: st, number: st.attempts, job: st.job.id, epoch: s.epoch,
		tasks: make([]task, len(partitions)),
	}
	set.stuck = entry[*taskSet]{owner: set, rank: int(st.id)}
	finder := placeFinder{s: s}
	// Queues are stacks, so the lowest partition goes in last (L6).
	for i, partition := range slices.Backward(partitions) {
		set.tasks[i] = task{partition: partition, places: finder.find(st.dataset, st.piece(partition).Partition)}
		s.enqueue(&set.pending, &set.tasks[i])
	}
	if s.cfg.Tuned {
		s.measure(set)
	}
	set.delay.start(&set.pending, s.now)
	s.sets = insertFIFO(s.sets, set)
	s.joinPool(set, st.job.pool)
	return set
}

// insertFIFO keeps sets in the order of F1.
func insertFIFO(sets []*taskSet, set *taskSet) []*taskSet {
	i, _ := slices.BinarySearchFunc(sets, set, func(a, b *taskSet) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.stage.id, b.stage.id))
	})
	return slices.Insert(sets, i, set)
}

// task returns the set's task for a partition, or nil.
func (set *taskSet) task(partition int) *task {
	i, ok := sort.Find(len(set.tasks), func(i int) int { return partition - set.tasks[i].partition })
	if !ok {
		return nil
	}
	return &set.tasks[i]
}

// launch starts an attempt in a free slot, or at the back of a lane if one is given.
func (s *Scheduler) launch(set *taskSet, t *task, e *executor, locality Locality, behind *lane) *attempt {
	speculative := t.queuedIn == &set.copies
	s.dequeue(t)
	s.lastAttempt++
	a := &attempt{
		id: s.lastAttempt, set: set, task: t, executor: e, previous: t.latest,
		position: int32(len(set.running)), launched: s.now, speculative: speculative, locality: locality,
	}
	if t.latest != nil {
		a.number = t.latest.number + 1
	}
	t.latest = a
	s.attempts[a.id] = a
	set.running = append(set.running, a)
	set.workload.launchSum += s.now.Seconds()
	e.running = append(e.running, a)
	var ahead AttemptID
	if behind != nil {
		ahead = behind.join(a)
	} else {
		set.pool.running++
		e.freeCores -= s.cfg.TaskCPUs
	}
	s.updateOffer(e)
	s.idle.remove(&e.idle)
	s.stuck.remove(&set.stuck)
	if speculative {
		s.runningCopies++
	} else {
		s.watch(a)
	}

	st := set.stage
	launch := Launch{
		Task: a.describe(), Locality: locality, Speculative: speculative,
		Dataset: st.dataset.ID, Piece: st.piece(t.partition), Job: set.job, After: ahead,
	}
	if sh := st.writes; sh != nil {
		launch.Map, launch.Shuffle, launch.Reducers = true, sh.id, sh.reducers
	}
	s.emit(launch)
	return a
}

// end takes an attempt off every running list and returns its cores (R3).
func (s *Scheduler) end(a *attempt, outcome Outcome, counted bool, message string) {
	set, e := a.set, a.executor
	a.ended = true
	delete(s.attempts, a.id)
	if last := pop(&set.running); last != a {
		set.running[a.position], last.position = last, a.position
	}
	set.workload.launchSum -= a.launched.Seconds()
	if a.speculative {
		s.runningCopies--
	}
	set.speculation.unwatch(a)
	if set.stage.committers[a.task.partition] == a {
		delete(set.stage.committers, a.task.partition)
	}
	e.running = without(e.running, a)
	if s.leaveSlot(a) {
		set.pool.running--
		e.freeCores += s.cfg.TaskCPUs
	}
	s.updateOffer(e)
	s.offerOne = e
	if len(e.running) == 0 {
		e.idleSince = s.now
		s.toReview = append(s.toReview, e)
	}
	s.emit(AttemptEnded{a.describe(), outcome, s.now - a.launched, counted, message})
}

func (s *Scheduler) kill(a *attempt, reason string) {
	if !a.killed && !a.ended {
		a.killed = true
		s.emit(KillTask{a.describe(), reason})
	}
}

// markDone settles a task within its set and kills its other attempts (S5).
func (s *Scheduler) markDone(set *taskSet, t *task, reason string) {
	if t.done {
		return
	}
	t.done, t.failures = true, 0
	set.done++
	s.dequeue(t)
	for a := range t.attempts() {
		s.kill(a, reason)
	}
}

// requeue makes an unfinished task pending, unless an attempt of it may still
// succeed (S5).
func (s *Scheduler) requeue(set *taskSet, t *task, reason string) {
	if t.done || set.zombie {
		return
	}
	for a := range t.attempts() {
		if !a.ended && !a.killed {
			s.watch(a)
			return
		}
	}
	s.dequeue(t)
	s.enqueue(&set.pending, t)
	s.emit(TaskRequeued{set.stage.id, t.partition, int(t.failures), reason})
	s.offerAll = true
}

// retire makes a set a zombie. The failure is empty if it did its work.
func (s *Scheduler) retire(set *taskSet, failure string) {
	set.zombie = true
	s.pending -= set.pending.size() + set.copies.size()
	set.pending, set.copies = taskIndex{retired: true}, taskIndex{retired: true}
	s.sets = without(s.sets, set)
	set.pool.sets = without(set.pool.sets, set)
	s.stuck.remove(&set.stuck)
	s.emit(StageEnded{set.stage.id, set.number, failure})
	s.closeIfOver(set)
}

// closeIfOver ends a zombie that has nothing running (U7).
func (s *Scheduler) closeIfOver(set *taskSet) {
	st := set.stage
	if !set.zombie || len(set.running) > 0 || !slices.Contains(st.sets, set) {
		return
	}
	st.sets = without(st.sets, set)
	s.leavePool(set)
	if set.done == len(set.tasks) {
		s.chargeExecutors(set)
	}
}
