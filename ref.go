package heddle

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/heddle-yarn/heddle/internal/codec"
	"github.com/heddle-yarn/heddle/internal/plan"
)

// Ref is the driver's hold on a bound plan. Its actions run jobs; passed in another
// plan's argument, it lets that plan go on from these records, which stay on the
// executors. Shuffle files and cached partitions are freed once no Ref leads to them.
type Ref[T any] struct{ handle handle }

// handle is a binding in the driver, and only its id once it has been in an argument.
type handle struct {
	id     plan.ID
	driver *Driver
	bound  *plan.Bound
	err    error
}

func newHandle(d *Driver, bound *plan.Bound, err error) handle {
	if err != nil {
		return handle{err: err}
	}
	return handle{id: bound.ID, driver: d, bound: bound}
}

func (h handle) AppendBinary(dst []byte) ([]byte, error) {
	if h.err != nil {
		return nil, bindError{h.err}
	}
	return binary.AppendUvarint(dst, uint64(h.id)), nil
}

// bindError carries the error of a Ref through the codec, to a plan that has it in its argument.
type bindError struct{ error }

func (h *handle) UnmarshalBinary(src []byte) error {
	id, _ := binary.Uvarint(src)
	*h = handle{id: plan.ID(id)}
	return nil
}

// in returns the binding to a plan that has it in its argument.
func (h handle) in(p *Plan) *plan.Bound {
	if h.id == 0 || h.bound != nil {
		p.builder.Fail(errors.New("In needs a Ref or Broadcast that the driver made and passed in the plan's argument"))
	}
	return p.builder.Use(h.id)
}

// Err returns the error, if any, that binding the plan met. Every action returns it too.
func (r Ref[T]) Err() error {
	if r.handle.err == nil && r.handle.bound == nil {
		return errors.New("actions need a Ref that Bind returned, and run only in the driver")
	}
	return r.handle.err
}

// In returns the records to the plan whose argument holds r.
func (r Ref[T]) In(p *Plan) Dataset[T] {
	root := r.handle.in(p).Root
	return Dataset[T]{p, root, root.Flow.(flow[T])}
}

// Collect returns all records, in the order of their partitions. Together they may
// not exceed spark.driver.maxResultSize.
func (r Ref[T]) Collect(ctx context.Context) ([]T, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	return r.collect(ctx, nil, 0, r.handle.bound.Root.Partitions, plan.Action{Name: "collect"})
}

// Take returns the first n records, and reads no more of the dataset than it must. A
// [Dataset.Cache] on the way is filled a whole partition at a time.
func (r Ref[T]) Take(ctx context.Context, n int) (records []T, err error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	partitions := r.handle.bound.Root.Partitions
	for first := 0; first < partitions && len(records) < n; {
		end := min(partitions, 4*first+1)
		if records, err = r.collect(ctx, records, first, end, plan.Action{Name: "take", Limit: n - len(records)}); err != nil {
			return nil, err
		}
		first = end
	}
	return records[:min(max(n, 0), len(records))], nil
}

// ErrEmpty is returned by [Ref.First] for a dataset with no records.
var ErrEmpty = errors.New("the dataset is empty")

// First returns the first record.
func (r Ref[T]) First(ctx context.Context) (first T, err error) {
	records, err := r.Take(ctx, 1)
	if err != nil {
		return first, err
	}
	if len(records) == 0 {
		return first, ErrEmpty
	}
	return records[0], nil
}

func (r Ref[T]) collect(ctx context.Context, records []T, first, end int, action plan.Action) ([]T, error) {
	c, err := codec.For[T]()
	if err != nil {
		return nil, fmt.Errorf("the records of %s cannot be collected: %w", r.handle.bound.Root.Name(), err)
	}
	action.Kind = plan.Collect
	// Decoding waits for the total, since growing the records would copy them again and again.
	var results [][]byte
	total := 0
	err = r.handle.driver.core.RunRange(ctx, r.handle.bound.Root, first, end, action, func(result []byte) error {
		results, total = append(results, result), total+int(binary.BigEndian.Uint64(result))
		return nil
	})
	if err != nil {
		return nil, err
	}
	records = slices.Grow(records, total)
	for i, result := range results {
		results[i] = nil
		for count, rest := binary.BigEndian.Uint64(result), result[8:]; count > 0; count-- {
			records = append(records, *new(T))
			if rest, err = c.Decode(rest, &records[len(records)-1]); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

// Count returns the number of records.
func (r Ref[T]) Count(ctx context.Context) (int, error) { return r.count(ctx, "count") }

// Run computes every partition and discards the records, for the sake of a
// [Dataset.ForEach], an accumulator or a cache.
func (r Ref[T]) Run(ctx context.Context) error {
	_, err := r.count(ctx, "run")
	return err
}

func (r Ref[T]) count(ctx context.Context, name string) (total int, err error) {
	if err := r.Err(); err != nil {
		return 0, err
	}
	err = r.handle.driver.core.RunAll(ctx, r.handle.bound.Root, plan.Action{Name: name, Kind: plan.Count}, func(result []byte) error {
		total += int(binary.BigEndian.Uint64(result))
		return nil
	})
	if err != nil {
		return 0, err
	}
	return total, nil
}

// act is the executors' half of the actions.
func (d Dataset[T]) act(t *plan.Task, part int, action plan.Action) []byte {
	switch action.Kind {
	case plan.Collect:
		return d.collectPartition(t, part, action.Limit)
	case plan.Count:
		var count uint64
		d.flow(t, part, func(T) { count++ })
		return binary.BigEndian.AppendUint64(nil, count)
	default:
		return d.savePartition(t, part, action)
	}
}

func (d Dataset[T]) collectPartition(t *plan.Task, part, limit int) []byte {
	c, err := codec.For[T]()
	t.Check(err)
	if limit <= 0 {
		limit = math.MaxInt
	}
	result, count, checked := make([]byte, 8), 0, 0
	var record T
	for record = range d.records(t, part) {
		if result = c.Append(result, &record); cap(result) != checked {
			checked = cap(result)
			t.Check(t.CheckResultSize(len(result)))
		}
		if count++; count == limit {
			break
		}
	}
	binary.BigEndian.PutUint64(result, uint64(count))
	return result
}
