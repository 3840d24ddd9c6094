package scheduler

import "slices"

// shuffle tracks where the outputs of one map stage are (D5).
type shuffle struct {
	id       ShuffleID
	source   *dataset
	reducers int
	stage    *stage // nil until a job is downstream of it

	outputs []output // by map task
	missing int
	holders map[ExecutorID][]int // each executor's partitions
	// published is set once reducers could have read the current outputs.
	published bool
	digest    uint64 // of the checksums

	sized  bool          // its partitions have been checked for skew (W10)
	pieces map[int]Piece // by map task, for those that compute less than a partition
	order  []int         // the map tasks in the order of reading, if there are pieces

	refs     int  // datasets that read it
	users    int  // active stages that read or write it
	released bool // it is to be removed when it has no users
}

type output struct {
	executor *executor // nil while missing
	attempt  AttemptID
	sizes    packedSizes
	checksum uint64 // outlives the output, to be compared with a rerun's (W7)
}

func newShuffle(id ShuffleID, source *dataset, reducers int) *shuffle {
	return &shuffle{
		id: id, source: source, reducers: reducers,
		outputs: make([]output, source.Partitions), missing: source.Partitions,
		holders: map[ExecutorID][]int{},
	}
}

// Inputs returns a reducer's blocks, one for each map in map order. It reports
// false if any is missing; the attempt should then end with [InputMissing].
func (s *Scheduler) Inputs(id ShuffleID, reduce int) ([]MapOutput, bool) {
	sh := s.shuffles[id]
	if sh == nil || sh.missing > 0 || reduce < 0 || reduce >= sh.reducers {
		return nil, false
	}
	inputs := make([]MapOutput, len(sh.outputs))
	for i := range inputs {
		out := sh.at(i)
		inputs[i] = MapOutput{out.executor.id, out.executor.host.name, out.attempt, out.sizes.at(reduce)}
	}
	return inputs, true
}

// register records a map attempt's output, and reports whether it did.
func (s *Scheduler) register(a *attempt, ev TaskSucceeded) bool {
	sh, e, partition := a.set.stage.writes, a.executor, a.task.partition
	out := &sh.outputs[partition]
	if out.executor != nil || a.set.epoch <= e.droppedAt || a.set.zombie && sh.source.Indeterminate {
		return false
	}
	changed := sh.published && out.checksum != ev.Checksum
	sh.put(partition, output{e, a.id, packSizes(ev.Sizes), ev.Checksum})
	if changed {
		s.rollBackReaders(sh, "wrote different output when it ran again")
	}
	sh.published = sh.published || sh.missing == 0
	return true
}

// put fills the place of a missing output, if only with a checksum.
func (sh *shuffle) put(partition int, out output) {
	// By piece, since another ApplicationMaster may number them otherwise.
	piece := sh.piece(partition)
	weight := (2*(uint64(piece.From)<<32+uint64(piece.Partition)) + 1) * 0x9e3779b97f4a7c15 // odd, so that any change shows
	sh.digest += (out.checksum - sh.outputs[partition].checksum) * weight
	sh.outputs[partition] = out
	if e := out.executor; e != nil {
		sh.holders[e.id] = append(sh.holders[e.id], partition)
		e.shuffles[sh.id] = sh
		sh.missing--
	}
}

// find returns the partition whose registered output a map attempt wrote.
func (sh *shuffle) find(holder ExecutorID, attempt AttemptID) (int, bool) {
	for _, partition := range sh.holders[holder] {
		if sh.outputs[partition].attempt == attempt {
			return partition, true
		}
	}
	return 0, false
}

// forget unregisters those of e's outputs that drop selects, and returns them.
func (s *Scheduler) forget(sh *shuffle, e *executor, drop func(partition int) bool) []int {
	var dropped, kept []int
	for _, partition := range sh.holders[e.id] {
		if drop(partition) {
			dropped = append(dropped, partition)
			sh.outputs[partition] = output{checksum: sh.outputs[partition].checksum}
		} else {
			kept = append(kept, partition)
		}
	}
	sh.missing += len(dropped)
	sh.holders[e.id] = kept
	if len(kept) == 0 {
		delete(sh.holders, e.id)
		delete(e.shuffles, sh.id)
		s.toReview = append(s.toReview, e)
	}
	s.epoch++
	slices.Sort(dropped)
	return dropped
}

func everyPartition(int) bool { return true }

func (s *Scheduler) forgetAll(sh *shuffle) {
	for _, id := range sortedKeys(sh.holders) {
		s.forget(sh, s.executors[id], everyPartition)
	}
}

// dropOutputs unregisters all that e wrote, unless that was done at the given
// epoch or later (D8), and marks e with the epoch (D9).
func (s *Scheduler) dropOutputs(e *executor, epoch int, reason string) []OutputsLost {
	if e.droppedAt >= epoch {
		return nil
	}
	e.droppedAt = epoch
	s.epoch++
	var losses []OutputsLost
	for _, sh := range byKey(e.shuffles) {
		lost := OutputsLost{sh.id, sh.stage.id, s.forget(sh, e, everyPartition), reason}
		s.emit(lost)
		losses = append(losses, lost)
	}
	return losses
}

// loseOutputs is dropOutputs for files that are known to be gone: map tasks
// whose set is still running are requeued at once (D10).
func (s *Scheduler) loseOutputs(e *executor, reason string) {
	for _, lost := range s.dropOutputs(e, s.epoch, reason) {
		set := s.shuffles[lost.Shuffle].stage.running()
		if set == nil {
			continue
		}
		for _, partition := range lost.Partitions {
			if t := set.task(partition); t != nil && t.done {
				t.done = false
				set.done--
				s.requeue(set, t, "its output was lost: "+reason)
			}
		}
	}
}

func (ev ShuffleReleased) apply(s *Scheduler) {
	sh := s.shuffles[ev.Shuffle]
	if sh == nil {
		return
	}
	sh.released = true
	if sh.users == 0 {
		s.removeShuffle(sh)
	}
}

// stopUsing is called when an active stage is done with sh.
func (s *Scheduler) stopUsing(sh *shuffle) {
	sh.users--
	switch {
	case sh.users > 0:
	case sh.released:
		s.removeShuffle(sh)
	case !s.cfg.ShuffleService:
		for _, id := range sortedKeys(sh.holders) {
			s.toReview = append(s.toReview, s.executors[id])
		}
	}
}

func (s *Scheduler) removeShuffle(sh *shuffle) {
	sh.released = false
	if sh.stage == nil || sh.stage.attempts == 0 {
		return
	}
	s.voidAttempts(sh.stage, "its shuffle was removed")
	s.forgetAll(sh)
	s.emit(RemoveShuffle{sh.id})
}
