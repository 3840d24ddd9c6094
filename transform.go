package heddle

import (
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/heddle-yarn/heddle/internal/plan"
)

// Map replaces each record with f's result.
func (d Dataset[T]) Map[U any](f func(T) U) Dataset[U] {
	return recordStep(d, "Map", f, mapped(d, f))
}

func mapped[T, U any](d Dataset[T], f func(T) U) flow[U] {
	return func(t *plan.Task, part int, emit func(U)) {
		d.flow(t, part, func(record T) { emit(f(record)) })
	}
}

// TryMap is [Dataset.Map] with a function that can fail. An error fails the task.
func (d Dataset[T]) TryMap[U any](f func(T) (U, error)) Dataset[U] {
	return recordStep(d, "TryMap", f, func(t *plan.Task, part int, emit func(U)) {
		d.flow(t, part, func(record T) {
			result, err := f(record)
			t.Check(err)
			emit(result)
		})
	})
}

// FlatMap replaces each record with the records that f yields for it.
func (d Dataset[T]) FlatMap[U any](f func(T) iter.Seq[U]) Dataset[U] {
	return recordStep(d, "FlatMap", f, func(t *plan.Task, part int, emit func(U)) {
		yield := func(result U) bool { t.Poll(); emit(result); return true }
		d.flow(t, part, func(record T) { f(record)(yield) })
	})
}

// MapPartitions calls f once for each partition. It is the place to open a
// resource (close it with defer), keep state between records or add to an
// [Accumulator]. Use in and emit only on f's own goroutine.
func (d Dataset[T]) MapPartitions[U any](f func(t *Task, in iter.Seq[T], emit func(U)) error) Dataset[U] {
	return step(d, "MapPartitions", f, func(t *plan.Task, part int, emit func(U)) {
		t.Check(f(&Task{t, part}, d.records(t, part), emit))
	})
}

// Filter keeps the records for which keep is true.
func (d Dataset[T]) Filter(keep func(T) bool) Dataset[T] {
	return keyedRecordStep(d, "Filter", keep, func(t *plan.Task, part int, emit func(T)) {
		d.flow(t, part, func(record T) {
			if keep(record) {
				emit(record)
			}
		})
	})
}

// Sample keeps each record with the given probability. The same seed makes the same choice.
func (d Dataset[T]) Sample(fraction float64, seed uint64) Dataset[T] {
	if !(fraction >= 0 && fraction <= 1) {
		d.plan.builder.Fail(fmt.Errorf("the fraction to sample is %v; it must be from 0 to 1", fraction))
	}
	sample := keyedRecordStep(d, "Sample", nil, func(t *plan.Task, part int, emit func(T)) {
		random := rand.New(rand.NewPCG(seed, uint64(part)))
		d.flow(t, part, func(record T) {
			if random.Float64() < fraction {
				emit(record)
			}
		})
	})
	sample.node.Divisible = nil // each piece would draw the same numbers
	return sample
}

// KeyBy pairs each record with the key that f gives it.
func KeyBy[K, T any](d Dataset[T], f func(T) K) Dataset[Pair[K, T]] {
	return recordStep(d, "KeyBy", f, mapped(d, func(record T) Pair[K, T] { return KV(f(record), record) }))
}

// Keys keeps the key of each pair.
func Keys[K, V any](d Dataset[Pair[K, V]]) Dataset[K] {
	return recordStep(d, "Keys", nil, mapped(d, func(p Pair[K, V]) K { return p.Key }))
}

// Values keeps the value of each pair.
func Values[K, V any](d Dataset[Pair[K, V]]) Dataset[V] {
	return recordStep(d, "Values", nil, mapped(d, func(p Pair[K, V]) V { return p.Value }))
}

// MapValues replaces each value with f's result. Unlike [Dataset.Map] it keeps the
// partitioning, so a later step by key needs no shuffle.
func MapValues[K, V, W any](d Dataset[Pair[K, V]], f func(V) W) Dataset[Pair[K, W]] {
	return keyedRecordStep(d, "MapValues", f, mapped(d, func(p Pair[K, V]) Pair[K, W] { return KV(p.Key, f(p.Value)) }))
}

// FlatMapValues pairs each key with the values that f yields, and keeps the partitioning.
func FlatMapValues[K, V, W any](d Dataset[Pair[K, V]], f func(V) iter.Seq[W]) Dataset[Pair[K, W]] {
	return keyedRecordStep(d, "FlatMapValues", f, func(t *plan.Task, part int, emit func(Pair[K, W])) {
		var key K
		yield := func(value W) bool { t.Poll(); emit(KV(key, value)); return true }
		d.flow(t, part, func(p Pair[K, V]) {
			key = p.Key
			f(p.Value)(yield)
		})
	})
}

// asKeys makes each record the key of an empty value.
func asKeys[T any](d Dataset[T]) Dataset[Pair[T, struct{}]] {
	return recordStep(d, "AsKeys", nil, mapped(d, func(record T) Pair[T, struct{}] { return Pair[T, struct{}]{Key: record} }))
}
