package scheduler

import (
	"cmp"
	"slices"
)

// This file is the rest of W10: a map stage cuts a skewed partition of a join among several
// tasks. Each reads some of the blocks of one side, and all of the other.
//
// The first piece runs under its partition's number, and the others are numbered on from
// the dataset's last. From then on they are as any map task. A cut is made before its
// partition first runs and is never changed, so a lost piece comes back the same.

const (
	skewFactor = 5 // times the median input
	// piecesPerThreshold makes the least piece 64 MiB by default.
	piecesPerThreshold = 4
)

// A Piece is what one task computes: a partition or, if To is not 0, those of its records
// that come from [Scheduler.Inputs] of Input at positions From up to To.
type Piece struct {
	Partition int
	Input     ShuffleID
	From, To  int
}

// Compare orders pieces as their records are ordered.
func (p Piece) Compare(q Piece) int {
	return cmp.Or(cmp.Compare(p.Partition, q.Partition), cmp.Compare(p.From, q.From), cmp.Compare(p.To, q.To))
}

// piece returns what the task with the given number computes.
func (st *stage) piece(task int) Piece {
	if st.writes != nil {
		return st.writes.piece(task)
	}
	return Piece{Partition: task}
}

func (sh *shuffle) piece(task int) Piece {
	if p, ok := sh.pieces[task]; ok {
		return p
	}
	return Piece{Partition: task}
}

// cutSkewed is called when a map stage has its input, and acts only the first time.
func (s *Scheduler) cutSkewed(st *stage) {
	sh, d := st.writes, st.dataset
	if sh.sized || len(d.Divisible) == 0 {
		return
	}
	sh.sized = true
	input := d.inputBytes()
	median := slices.Sorted(slices.Values(input))[(len(input)-1)/2]
	threshold := float64(s.cfg.SkewThreshold)
	for partition, size := range input {
		if size <= max(skewFactor*median, threshold) || st.merged.has(partition) {
			continue
		}
		if pieces := s.divide(d, partition, max(median, threshold/piecesPerThreshold)); len(pieces) > 1 {
			s.emit(PartitionCut{st.id, partition, int64(size), sh.cut(pieces)})
		}
	}
	sh.arrange()
}

// divide returns about equal pieces of a partition, with on average at least so many bytes of its larger side.
func (s *Scheduler) divide(d *dataset, partition int, least float64) (pieces []Piece) {
	var side *shuffle
	var size float64
	for _, id := range d.Divisible {
		sh := s.shuffles[id]
		if bytes := sh.bytesFor(partition, 0, len(sh.outputs)); side == nil || bytes > size {
			side, size = sh, bytes
		}
	}
	// Every piece reads the other side again. No smaller than that, they at most double the reading.
	other := d.inputBytes()[partition] - size
	count := int(size / max(least, other, 1))
	share := size / float64(max(count, 1))

	next, read, ended := Piece{Partition: partition, Input: side.id}, 0.0, 0
	for i := range side.outputs {
		read += side.bytesFor(partition, i, i+1)
		if shares := int(read / share); shares > ended && read < size {
			next.To, ended = i+1, shares
			pieces = append(pieces, next)
			next.From = next.To
		}
	}
	next.To = len(side.outputs)
	return append(pieces, next)
}

// bytesFor sums a reducer's blocks at some positions.
func (sh *shuffle) bytesFor(reduce, from, to int) (bytes float64) {
	for position := from; position < to; position++ {
		bytes += float64(sh.at(position).sizes.at(reduce))
	}
	return bytes
}

// pieceBytes returns how much a task reads.
func (s *Scheduler) pieceBytes(d *dataset, p Piece) float64 {
	bytes := d.inputBytes()[p.Partition]
	if p.To == 0 {
		return bytes
	}
	side := s.shuffles[p.Input]
	return max(0, bytes-side.bytesFor(p.Partition, 0, p.From)-side.bytesFor(p.Partition, p.To, len(side.outputs)))
}

// cut gives each piece of one partition a task, and returns their numbers. Call arrange afterwards.
func (sh *shuffle) cut(pieces []Piece) []int {
	tasks := []int{pieces[0].Partition}
	for range pieces[1:] {
		tasks = append(tasks, len(sh.outputs))
		sh.outputs = append(sh.outputs, output{})
		sh.missing++
	}
	if sh.pieces == nil {
		sh.pieces = map[int]Piece{}
	}
	for i, task := range tasks {
		sh.pieces[task] = pieces[i]
	}
	return tasks
}

// arrange has reducers read the pieces of a partition where they would have read the whole.
func (sh *shuffle) arrange() {
	if sh.pieces == nil {
		return
	}
	sh.order = make([]int, len(sh.outputs))
	for task := range sh.order {
		sh.order[task] = task
	}
	slices.SortFunc(sh.order, func(a, b int) int { return sh.piece(a).Compare(sh.piece(b)) })
}

// at returns the output at a position in the order of reading.
func (sh *shuffle) at(position int) *output {
	if sh.order != nil {
		position = sh.order[position]
	}
	return &sh.outputs[position]
}

// tile reports whether sorted pieces make up their partition, with no gap or overlap.
func (s *Scheduler) tile(pieces []Piece) bool {
	end := 0
	for _, p := range pieces {
		if p.From != end || p.Input != pieces[0].Input {
			return false
		}
		end = p.To
	}
	side := s.shuffles[pieces[0].Input]
	return side != nil && end == len(side.outputs)
}
