package heddle

import (
	"iter"
	"slices"

	"github.com/heddle-yarn/heddle/internal/plan"
)

// Reduce merges all records into one, in their order; an empty dataset stays empty.
// Read the result with [Ref.First].
func (d Dataset[T]) Reduce(merge func(T, T) T) Dataset[T] {
	return fold(fold(d, merge).Repartition(1), merge)
}

// fold reduces each partition to at most one record.
func fold[T any](d Dataset[T], merge func(T, T) T) Dataset[T] {
	return piecewiseStep(d, "Reduce", merge, func(t *plan.Task, part int, emit func(T)) {
		var result T
		started := false
		d.flow(t, part, func(record T) {
			if started {
				record = merge(result, record)
			}
			result, started = record, true
		})
		if started {
			emit(result)
		}
	})
}

// Aggregate folds all records into exactly one result. Each partition starts from
// a new zero(), which must leave merge's other argument unchanged.
func (d Dataset[T]) Aggregate[R any](zero func() R, add func(R, T) R, merge func(R, R) R) Dataset[R] {
	return accumulate(accumulate(d, zero, add).Repartition(1), zero, merge)
}

func accumulate[T, R any](d Dataset[T], zero func() R, add func(R, T) R) Dataset[R] {
	return piecewiseStep(d, "Aggregate", add, func(t *plan.Task, part int, emit func(R)) {
		result := zero()
		d.flow(t, part, func(record T) { result = add(result, record) })
		emit(result)
	})
}

// Top keeps the n greatest records by compare, greatest first.
func (d Dataset[T]) Top(n int, compare func(a, b T) int) Dataset[T] {
	return d.topOfEach(max(n, 0), compare).Repartition(1).topOfEach(max(n, 0), compare)
}

func (d Dataset[T]) topOfEach(n int, compare func(a, b T) int) Dataset[T] {
	return piecewiseStep(d, "Top", compare, func(t *plan.Task, part int, emit func(T)) {
		if n == 0 {
			return
		}
		// Candidates pile up behind the best n so far, and are weeded out in batches.
		var best []T
		weeded := false
		weed := func() {
			slices.SortStableFunc(best, func(a, b T) int { return compare(b, a) })
			best, weeded = best[:min(n, len(best))], true
		}
		d.flow(t, part, func(record T) {
			if weeded && compare(record, best[n-1]) <= 0 {
				return
			}
			if best = append(best, record); len(best)/2 >= n {
				weed()
			}
		})
		weed()
		for _, record := range best {
			emit(record)
		}
	})
}

// ForEach calls f on each record, for its effects, when [Ref.Run] is called. A
// task that is retried or copied calls it again.
func (d Dataset[T]) ForEach(f func(t *Task, record T) error) Dataset[struct{}] {
	return d.MapPartitions(func(t *Task, in iter.Seq[T], _ func(struct{})) error {
		for record := range in {
			if err := f(t, record); err != nil {
				return err
			}
		}
		return nil
	})
}
