package heddle

import (
	"errors"
	"iter"
	"reflect"

	"github.com/heddle-yarn/heddle/internal/plan"
)

// Dataset is a partitioned collection of records inside a plan. Steps that involve
// keys are functions, such as [ReduceByKey], since no method can ask that T be a
// [Pair], or wrap T in one. So is [Pipe]. The others are methods.
type Dataset[T any] struct {
	plan *Plan
	node *plan.Node
	flow flow[T]
}

// flow pushes one partition's records to emit. A narrow step wraps its parent's
// flow, so a chain of them runs as one loop. Failure and early stops unwind the
// stack, which keeps error checks out of that loop.
type flow[T any] func(t *plan.Task, part int, emit func(T))

// NumPartitions returns the number of partitions.
func (d Dataset[T]) NumPartitions() int { return d.node.Partitions }

// newDataset adds node to the plan.
func newDataset[T any](p *Plan, node *plan.Node, f flow[T]) Dataset[T] {
	node.Record, node.Flow = reflect.TypeFor[T](), f
	return Dataset[T]{p, p.builder.Add(node), f}
}

// step adds a node that computes each partition from the same partition of d.
// fn is the user's function, if any; it goes into the plan's fingerprint.
func step[T, U any](d Dataset[T], op string, fn any, f flow[U]) Dataset[U] {
	return newDataset(d.plan, plan.Following(d.node, op, fn), f)
}

// keyedStep is a step that leaves each key in its partition.
func keyedStep[T, U any](d Dataset[T], op string, fn any, f flow[U]) Dataset[U] {
	next := step(d, op, fn, f)
	next.node.Partitioner = d.node.Partitioner
	return next
}

// piecewiseStep is a step that need not see a partition whole.
func piecewiseStep[T, U any](d Dataset[T], op string, fn any, f flow[U]) Dataset[U] {
	next := step(d, op, fn, f)
	next.node.Divisible = d.node.Divisible
	return next
}

// recordStep is a step that treats each record by itself.
func recordStep[T, U any](d Dataset[T], op string, fn any, f flow[U]) Dataset[U] {
	next := piecewiseStep(d, op, fn, f)
	next.node.PerRecord = d.node.PerRecord
	return next
}

// keyedRecordStep is both a keyedStep and a recordStep.
func keyedRecordStep[T, U any](d Dataset[T], op string, fn any, f flow[U]) Dataset[U] {
	next := recordStep(d, op, fn, f)
	next.node.Partitioner = d.node.Partitioner
	return next
}

// root ends a plan in a node that can answer actions.
func (d Dataset[T]) root(p *Plan) *plan.Node {
	if d.node == nil {
		p.builder.Fail(errors.New("the plan function returned an empty Dataset value"))
	}
	if d.node.Act == nil {
		d.node.Act = d.act
	}
	return d.node
}

// records offers one partition to a range loop.
func (d Dataset[T]) records(t *plan.Task, part int) iter.Seq[T] {
	return func(yield func(T) bool) {
		stopped := false
		defer func() {
			if stopped {
				_ = recover()
			}
		}()
		d.flow(t, part, func(record T) {
			if stopped || !yield(record) {
				stopped = true
				panic("heddle: the reader of this partition has stopped; do not recover this panic")
			}
		})
	}
}

// Pair is a record with a key.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// KV returns a [Pair].
func KV[K, V any](key K, value V) Pair[K, V] { return Pair[K, V]{key, value} }
