package scheduler

import (
	"fmt"
	"slices"
)

// This file is W9: starting from where an earlier ApplicationMaster stopped.

// Resumed must be the first event, if it comes at all.
type Resumed struct {
	// Executors are those of earlier attempts, by id from 1. Each that has a container
	// id leads to a [StartExecutor]; the others are gone, though their outputs may not be.
	Executors []Container
	// LastAttempt is above the id of any earlier task attempt.
	LastAttempt AttemptID
}

func (ev Resumed) apply(s *Scheduler) {
	if len(s.executors) > 1 || s.lastAttempt > 0 {
		s.reject(ev, "the application has already begun")
		return
	}
	s.lastAttempt = ev.LastAttempt
	for i, c := range ev.Executors {
		if c.ID != "" {
			s.startExecutor(c)
			continue
		}
		said := len(s.actions) // its coming and going is old news
		s.startExecutor(Container{ContainerID(fmt.Sprint("gone ", i)), c.Host})
		s.remove(s.executors[i+1], departure{})
		s.actions = s.actions[:said]
	}
}

// OutputsRestored registers map outputs of an earlier ApplicationMaster, before
// any job needs the shuffle. Their accumulators count as merged.
type OutputsRestored struct {
	Shuffle ShuffleID
	// Outputs has one for a piece at most, in the order of [Piece.Compare]. Pieces are
	// ignored unless they make up their partition.
	Outputs []RestoredOutput
}

// RestoredOutput is a map task's output. If its files are gone, the checksum
// still shows whether a rerun agrees with what was computed from them (W7).
type RestoredOutput struct {
	Piece
	Executor ExecutorID // 0 if the files are gone
	Attempt  AttemptID
	Sizes    []int64
	Checksum uint64
}

func (ev OutputsRestored) apply(s *Scheduler) {
	sh := s.shuffles[ev.Shuffle]
	if sh == nil || sh.stage != nil {
		s.reject(ev, "shuffle %d is unknown or in use", ev.Shuffle)
		return
	}
	s.cutStages(sh.source)
	sh.stage = s.newStage(sh.source)
	sh.stage.writes, sh.stage.attempts = sh, 1
	restored := 0
	for rest := ev.Outputs; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(out RestoredOutput) bool { return out.Partition != rest[0].Partition })
		if n < 0 {
			n = len(rest)
		}
		if s.restorePartition(sh, rest[:n]) {
			restored++
		}
		rest = rest[n:]
	}
	sh.arrange()
	sh.published = restored == sh.source.Partitions
}

// restorePartition reports whether the outputs cover their partition.
func (s *Scheduler) restorePartition(sh *shuffle, outputs []RestoredOutput) bool {
	tasks := []int{outputs[0].Partition}
	if outputs[0].To != 0 {
		pieces := make([]Piece, len(outputs))
		for i, out := range outputs {
			pieces[i] = out.Piece
		}
		if !s.tile(pieces) {
			return false
		}
		tasks = sh.cut(pieces)
	}
	for i, task := range tasks {
		out := outputs[i]
		sh.stage.merged.put(task, true)
		if e := s.executor(out.Executor); e != nil && (e.state != removed || s.cfg.ShuffleService) {
			sh.put(task, output{e, out.Attempt, packSizes(out.Sizes), out.Checksum})
		} else {
			sh.put(task, output{checksum: out.Checksum})
		}
	}
	return true
}

// Digest sums up the content of a shuffle's latest outputs, lost ones included.
func (s *Scheduler) Digest(id ShuffleID) uint64 { return s.shuffles[id].digest }
