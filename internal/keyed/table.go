package keyed

import (
	"reflect"
	"slices"

	"github.com/heddle-yarn/heddle/internal/codec"
	"github.com/heddle-yarn/heddle/internal/frame"
	"github.com/heddle-yarn/heddle/internal/prefetch"
	"github.com/heddle-yarn/heddle/internal/spill"
)

// Fold says how values of type V add up to a result of type C.
type Fold[V, C any] struct {
	Create func(V) C
	Add    func(C, V) C
	Codec  *codec.Codec[C]
}

// Table holds one running result for each key. When they fill its budget, it
// encodes them, passes them on and starts again. If hardly any key had come twice,
// it first lets values pass for a while, each as a result of its own.
type Table[V, C any] struct {
	Fold[V, C]
	budget   int64
	overflow func(key, value []byte) error
	drained  bool
	taken    int // values, since the table was empty
	passing  int // values still to go straight to overflow
	single   C   // the result being passed on
	encoded  []byte

	index   *spill.Index
	results []C   // by key id
	heap    int64 // an upper estimate of what the results point to

	// Values wait until their keys can be looked up together.
	batch        spill.Batch
	burst        prefetch.Burst
	waiting      []V
	waitingBytes int
	valueSize    int
	valueCodec   *codec.Codec[V] // nil if valueSize is all that can be known
}

// NewTable returns an empty table.
func NewTable[V, C any](fold Fold[V, C], budget int64, overflow func(key, value []byte) error) *Table[V, C] {
	t := &Table[V, C]{Fold: fold, budget: budget, overflow: overflow, index: spill.NewIndex(), valueSize: sizeOf[V]()}
	// Values never leave the task, so they need not be encodable.
	if c, err := codec.For[V](); err == nil && !c.Flat() {
		t.valueCodec = c
	}
	return t
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// Put adds a value to its key's result, by the time of the next Each or Drain.
func (t *Table[V, C]) Put(key []byte, value V) error {
	if t.passing > 0 {
		t.passing--
		t.single = t.Create(value)
		return t.pass(key, &t.single)
	}
	t.waiting = append(t.waiting, value)
	t.waitingBytes += t.valueSize
	if t.valueCodec != nil {
		t.waitingBytes += t.valueCodec.HeapSize(&value)
	}
	if !t.batch.Add(key, nil) && t.waitingBytes < frame.PageSize {
		return nil
	}
	if t.settle(); !t.full() {
		return nil
	}
	if repeats := t.taken - len(t.results); repeats < t.taken/minRepeats {
		t.passing = passFactor * t.taken
	}
	return t.Drain()
}

const (
	// Unless one value in minRepeats finds its key, looking costs more than it saves.
	minRepeats = 16
	// Keys may yet begin to repeat, so after passFactor tablefuls it looks again.
	passFactor = 8
)

// settle folds in the values that wait.
func (t *Table[V, C]) settle() {
	ids := t.index.InsertAll(&t.batch)
	results, flat := t.results, t.Codec.Flat()
	if t.index.Len() > cap(results) {
		results = slices.Grow(results, max(len(ids), len(results)/2))
	}
	if t.index.Large() {
		room := results[:cap(results)]
		for _, id := range ids {
			prefetch.Add(&t.burst, &room[id])
		}
		t.burst.Load(sizeOf[C]())
	}
	for i, value := range t.waiting {
		if id := ids[i]; id < len(results) {
			results[id] = t.Add(results[id], value)
			continue
		}
		results = append(results, t.Create(value))
		if !flat {
			t.heap += int64(t.Codec.HeapSize(&results[len(results)-1]))
		}
	}
	if !flat {
		t.heap += 2 * int64(t.waitingBytes) // slices and maps keep room to grow
	}
	t.batch.Reset()
	t.taken += len(ids)
	t.results, t.waiting, t.waitingBytes = results, t.waiting[:0], 0
}

func (t *Table[V, C]) full() bool {
	if t.size() <= t.budget {
		return false
	}
	// Most results do not keep what they are given, so measure before giving up. The
	// margin makes a quarter of the budget flow by between two measurements.
	t.heap = 0
	if !t.Codec.Flat() {
		for i := range t.results {
			t.heap += int64(t.Codec.HeapSize(&t.results[i]))
		}
	}
	return t.size() > t.budget*3/4
}

// size allows for the slice of results to lie beside its larger copy.
func (t *Table[V, C]) size() int64 {
	return t.index.Bytes() + int64(sizeOf[C]()*len(t.results))*5/2 + t.heap
}

// Each visits the results in the order in which their keys first came, and empties the table.
func (t *Table[V, C]) Each(visit func(key []byte, result *C) error) error {
	t.settle()
	for id := range t.results {
		if err := visit(t.index.Key(id), &t.results[id]); err != nil {
			return err
		}
	}
	t.index.Reset()
	t.results, t.heap, t.taken = nil, 0, 0
	return nil
}

// Drain passes on the results as if the table were full.
func (t *Table[V, C]) Drain() error {
	t.drained = true
	return t.Each(t.pass)
}

func (t *Table[V, C]) pass(key []byte, result *C) error {
	t.encoded = t.Codec.Append(t.encoded[:0], result)
	return t.overflow(key, t.encoded)
}
