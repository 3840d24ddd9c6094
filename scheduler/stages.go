package scheduler

import (
	"fmt"
	"slices"
	"time"
)

// A stage is a map stage, which lives as long as its shuffle, or a result
// stage, which lives as long as its job. It is active while a job needs it to
// run. Jobs are not listed on every ancestor, which would cost each job time in
// proportion to its lineage: a map stage is needed while it has waiters.
type stage struct {
	id      StageID
	dataset *dataset
	writes  *shuffle // nil in a result stage
	answers *job     // nil in a map stage

	active  bool
	job     submitter  // the job that activated it
	reads   []*shuffle // the inputs that it has needed since
	awaited []*stage
	waiters []*stage
	retry   entry[*stage] // listed while a resubmission is due (D7)

	attempts      int
	spent         int        // attempts made for the current job (D11)
	fetchFailures int        // attempts that hit one since the last finish (D11)
	sets          []*taskSet // those that have not ended, oldest first
	failedAttempt int        // the last attempt to hit a fetch failure, plus one

	merged     bitmap           // partitions whose accumulators are in (U6)
	committers map[int]*attempt // by partition (D15)
	resultSize int64
	work       time.Duration // of the successes in its latest attempt (W2)
}

func (s *Scheduler) newStage(d *dataset) *stage {
	st := &stage{id: s.nextStage, dataset: d}
	st.retry = entry[*stage]{owner: st, rank: int(st.id)}
	s.nextStage++
	return st
}

// running returns the stage's one set that is not a zombie, or nil.
func (st *stage) running() *taskSet {
	if n := len(st.sets); n > 0 && !st.sets[n-1].zombie {
		return st.sets[n-1]
	}
	return nil
}

// progress returns how many partitions the stage must produce, and still lacks.
func (st *stage) progress() (total, missing int) {
	if st.writes != nil {
		return len(st.writes.outputs), st.writes.missing
	}
	return len(st.answers.partitions), st.answers.missing
}

func (st *stage) complete() bool {
	_, missing := st.progress()
	return missing == 0
}

func (st *stage) produced(partition int) bool {
	if st.writes != nil {
		return st.writes.outputs[partition].executor != nil
	}
	return st.answers.delivered.has(partition)
}

func (st *stage) missingPartitions() []int {
	total, missing := st.progress()
	partitions := make([]int, 0, missing)
	for i := range total {
		if st.answers != nil {
			i = st.answers.partitions[i]
		}
		if !st.produced(i) {
			partitions = append(partitions, i)
		}
	}
	return partitions
}

func (s *Scheduler) activate(st *stage, job submitter) {
	if st.active {
		return
	}
	if st.job.id != job.id {
		st.spent = 0
	}
	st.active, st.job = true, job
	s.stages[st.id] = st
	if st.writes != nil {
		st.writes.users++
	}
	s.toAdvance = append(s.toAdvance, st)
}

// need records that st reads sh, until st stops being active.
func (st *stage) need(sh *shuffle) {
	if !slices.Contains(st.reads, sh) {
		st.reads = append(st.reads, sh)
		sh.users++
	}
}

// advance takes an active stage's next step: it finishes, waits for its
// parents, or runs its missing partitions (D4, D5).
func (s *Scheduler) advance(st *stage) {
	if !st.active || st.retry.listed() {
		return
	}
	if st.complete() {
		s.finish(st)
		return
	}
	for _, sh := range st.dataset.shufflesRead() {
		st.need(sh)
	}
	slices.SortFunc(st.reads, func(a, b *shuffle) int { return int(a.stage.id - b.stage.id) })
	for _, sh := range slices.Backward(st.reads) { // toAdvance is a stack
		if parent := sh.stage; sh.missing > 0 && !slices.Contains(st.awaited, parent) {
			st.awaited = append(st.awaited, parent)
			parent.waiters = append(parent.waiters, st)
			s.activate(parent, st.job)
		}
	}
	switch set, waiting := st.running(), len(st.awaited) > 0; {
	case set != nil:
		s.hold(set, waiting)
	case !waiting:
		s.startAttempt(st)
	}
}

func (s *Scheduler) startAttempt(st *stage) {
	if limit := max(s.cfg.MaxStageAttempts, s.cfg.MaxConsecutiveAttempts); st.spent >= limit {
		s.abort(st, nil, fmt.Sprintf("it would need more than %d attempts (spark.stage.maxAttempts)", limit), "")
		return
	}
	if st.job.taskSize > s.cfg.MaxTaskSize {
		s.abort(st, nil, fmt.Sprintf("a task takes %d bytes, over the limit of %d; broadcast large values or raise spark.rpc.message.maxSize",
			st.job.taskSize, s.cfg.MaxTaskSize), "")
		return
	}
	if st.writes != nil && st.dataset.Indeterminate && st.attempts > 0 {
		s.rollBackWhole(st)
		if !st.active {
			return
		}
	}
	if st.writes != nil && s.cfg.Tuned {
		s.cutSkewed(st)
	}
	partitions := st.missingPartitions()
	parents := make([]StageID, len(st.reads))
	for i, sh := range st.reads {
		parents[i] = sh.stage.id
	}
	s.emit(StageStarted{st.id, st.attempts, st.dataset.Name, st.job.id, st.writes != nil, parents, partitions})
	st.sets = append(st.sets, s.newTaskSet(st, partitions))
	st.attempts++
	st.spent++
	s.allocation.frozen = false
	s.offerAll = true
}

// finish ends a stage that has all its partitions.
func (s *Scheduler) finish(st *stage) {
	if set := st.running(); set != nil {
		s.retire(set, "")
	}
	st.fetchFailures = 0
	if st.answers != nil {
		s.abandon(st, "its job has finished")
		s.endJob(st.answers, nil)
		return
	}
	s.epoch++
	for _, child := range slices.Backward(st.waiters) {
		if child.awaited = without(child.awaited, st); len(child.awaited) == 0 {
			s.toAdvance = append(s.toAdvance, child)
		}
	}
	st.waiters = nil
	s.deactivate(st, "no job needs its stage any more")
}

// abandon stops a stage that no job needs, and kills its tasks.
func (s *Scheduler) abandon(st *stage, reason string) {
	s.stopAttempts(st, reason)
	st.fetchFailures = 0
	s.deactivate(st, reason)
}

func (s *Scheduler) stopAttempts(st *stage, reason string) {
	if set := st.running(); set != nil {
		s.retire(set, reason)
	}
	for _, set := range st.sets {
		for _, a := range set.running {
			s.kill(a, reason)
		}
	}
}

// deactivate also abandons the parents that only st was waiting for (D14).
func (s *Scheduler) deactivate(st *stage, reason string) {
	st.active = false
	delete(s.stages, st.id)
	s.retries.remove(&st.retry)
	for _, parent := range st.awaited {
		if parent.waiters = without(parent.waiters, st); len(parent.waiters) == 0 {
			s.abandon(parent, reason)
		}
	}
	for _, sh := range st.reads {
		s.stopUsing(sh)
	}
	if st.writes != nil {
		s.stopUsing(st.writes)
	}
	st.awaited, st.reads, st.committers = nil, nil, nil
}
