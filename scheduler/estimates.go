package scheduler

import "time"

// tally sums up tasks that succeeded.
type tally struct {
	count   int
	time    time.Duration
	bytes   float64
	records int64
}

func (t tally) plus(u tally) tally {
	return tally{t.count + u.count, t.time + u.time, t.bytes + u.bytes, t.records + u.records}
}

func (t tally) mean() time.Duration { return t.time / time.Duration(max(t.count, 1)) }

// timeFor returns how long so many bytes take at the tally's pace.
func (t tally) timeFor(bytes float64) time.Duration {
	if t.bytes == 0 {
		return 0
	}
	return times(t.time, bytes/t.bytes)
}

// predict returns how long a task with so much input should take. Small tasks
// get the mean, since their time is not spent on their bytes.
func (t tally) predict(bytes float64) (time.Duration, bool) {
	return max(t.mean(), t.timeFor(bytes)), t.count > 0 && (t.bytes > 0 || bytes == 0)
}

// times multiplies a duration, and stops far short of overflow.
func times(d time.Duration, factor float64) time.Duration {
	return time.Duration(min(float64(d)*factor, float64(Never>>10)))
}

// workload is what the tuned policy knows about a set's tasks.
type workload struct {
	taskBytes float64 // the mean input
	large     int     // tasks with far more than that
	cache     *dataset
	done      [Any + 1]tally // by locality
	launchSum float64        // of the running attempts, in seconds
}

// doneFrom sums the successes at a level and all worse ones.
func (w *workload) doneFrom(level Locality) (sum tally) {
	for _, t := range w.done[level:] {
		sum = sum.plus(t)
	}
	return sum
}

// inputBytes returns how much each partition reads from sources and shuffles; 0
// where that is unknown. It must not be called before d can be computed.
func (d *dataset) inputBytes() []float64 {
	if d.input != nil {
		return d.input
	}
	if len(d.parents) == 1 && d.Narrow[0].Kind == NarrowOneToOne && len(d.reads)+len(d.Bytes) == 0 {
		d.input = d.parents[0].inputBytes()
		return d.input
	}
	d.input = make([]float64, d.Partitions)
	for p, size := range d.Bytes {
		d.input[p] = float64(size)
	}
	for i, dep := range d.Narrow {
		inherited := d.parents[i].inputBytes()
		for p := range d.input {
			for parent := range dep.Parents(p) {
				d.input[p] += inherited[parent]
			}
		}
	}
	for _, sh := range d.reads {
		for _, out := range sh.outputs {
			for p := range d.input {
				d.input[p] += float64(out.sizes.at(p))
			}
		}
	}
	for p, size := range d.input {
		d.input[p] = min(size, 1<<60) // each diamond in the lineage doubles it
	}
	return d.input
}

// measure sizes up a new set, whose tasks are all queued.
func (s *Scheduler) measure(set *taskSet) {
	d, w := set.stage.dataset, &set.workload
	w.cache = d.nearestCache
	for i := range set.tasks {
		t := &set.tasks[i]
		t.bytes = s.pieceBytes(d, set.stage.piece(t.partition))
		w.taskBytes += t.bytes / float64(len(set.tasks))
	}
	s.startLargestFirst(set)
}

// learn takes in the first success of a task.
func (s *Scheduler) learn(a *attempt, records int64) {
	w := &a.set.workload
	success := tally{1, s.now - a.launched, a.task.bytes, records}
	s.learnTransfer(a, success)
	s.learnPace(a, success.time)
	w.done[a.locality] = w.done[a.locality].plus(success)
	all := w.doneFrom(ProcessLocal)
	a.set.stage.work = all.time
	if all.count == len(a.set.tasks) {
		s.tuning.history[a.set.stage.dataset.Name] = all
	}
}

// taskTime estimates the mean time of a set's tasks, if anything is known.
func (s *Scheduler) taskTime(set *taskSet) (time.Duration, bool) {
	w := &set.workload
	estimate, known := w.doneFrom(ProcessLocal).predict(w.taskBytes)
	if !known {
		estimate, known = s.guessTaskTime(set.stage, w.taskBytes)
	}
	// The first tasks to end are the short ones, and a guess can be far too low.
	if n := len(set.running); n > 0 {
		estimate = max(estimate, s.now-times(time.Second, w.launchSum/float64(n)))
	}
	return estimate, known
}

// guessTaskTime goes by the step's last run, or else takes a stage to be as
// much work as its parents.
func (s *Scheduler) guessTaskTime(st *stage, bytes float64) (time.Duration, bool) {
	if estimate, known := s.tuning.history[st.dataset.Name].predict(bytes); known {
		return estimate, true
	}
	var work time.Duration
	for _, sh := range st.reads {
		work += sh.stage.work
	}
	return work / time.Duration(st.dataset.Partitions), work > 0
}

// expected returns how long a task should take, with its input in the
// executor's cache or not. It goes by the set's own successes alone.
func (s *Scheduler) expected(set *taskSet, t *task, cached bool) (time.Duration, bool) {
	w := &set.workload
	hit, hitKnown := w.done[ProcessLocal].predict(t.bytes)
	if cached && hitKnown {
		return hit, true
	}
	if miss, known := w.doneFrom(NodeLocal).predict(t.bytes); known {
		return miss, true
	}
	return hit + s.missCost(w), hitKnown
}

// missCost is what a task loses by running where its input is not cached.
func (s *Scheduler) missCost(w *workload) time.Duration {
	switch d := w.cache; {
	case d == nil:
		return 0
	case len(d.stored) == d.Partitions:
		return s.tuning.transfer[RackLocal].timeFor(w.taskBytes)
	default:
		return d.fills.mean()
	}
}
