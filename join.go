package heddle

import (
	"context"
	"fmt"

	"github.com/heddle-yarn/heddle/internal/keyed"
	"github.com/heddle-yarn/heddle/internal/plan"
)

// Joined is the two values of a joined row.
type Joined[V, W any] struct {
	Left  V
	Right W
}

// Optional is a value that an outer join may not have found.
type Optional[T any] struct {
	Value T
	Found bool
}

// Join yields a row for each pair of records with equal keys. It is quickest with
// the smaller dataset on the right, whose partitions are held in memory if they fit.
func Join[K, V, W any](left Dataset[Pair[K, V]], right Dataset[Pair[K, W]], opts ...Option) Dataset[Pair[K, Joined[V, W]]] {
	return join(left, right, "Join", 0, opts, innerRow[V, W])
}

// LeftJoin is [Join], and also keeps the left records that have no match.
func LeftJoin[K, V, W any](left Dataset[Pair[K, V]], right Dataset[Pair[K, W]], opts ...Option) Dataset[Pair[K, Joined[V, Optional[W]]]] {
	return join(left, right, "LeftJoin", keyed.Left, opts, func(v Optional[V], w Optional[W]) Joined[V, Optional[W]] {
		return Joined[V, Optional[W]]{v.Value, w}
	})
}

// RightJoin is [Join], and also keeps the right records that have no match.
func RightJoin[K, V, W any](left Dataset[Pair[K, V]], right Dataset[Pair[K, W]], opts ...Option) Dataset[Pair[K, Joined[Optional[V], W]]] {
	return join(left, right, "RightJoin", keyed.Right, opts, func(v Optional[V], w Optional[W]) Joined[Optional[V], W] {
		return Joined[Optional[V], W]{v, w.Value}
	})
}

// FullJoin is [Join], and also keeps the records of both sides that have no match.
func FullJoin[K, V, W any](left Dataset[Pair[K, V]], right Dataset[Pair[K, W]], opts ...Option) Dataset[Pair[K, Joined[Optional[V], Optional[W]]]] {
	return join(left, right, "FullJoin", keyed.Both, opts, func(v Optional[V], w Optional[W]) Joined[Optional[V], Optional[W]] {
		return Joined[Optional[V], Optional[W]]{v, w}
	})
}

func innerRow[V, W any](v Optional[V], w Optional[W]) Joined[V, W] {
	return Joined[V, W]{v.Value, w.Value}
}

func join[K, V, W, R any](left Dataset[Pair[K, V]], right Dataset[Pair[K, W]], op string, outer keyed.Sides, opts []Option, row func(Optional[V], Optional[W]) R) Dataset[Pair[K, R]] {
	p := left.plan
	node := p.byKey(op, nil, opts, left.node, right.node)
	leftCodec, lefts := gatherPairs(p, node, left)
	rightCodec, rights := gatherPairs(p, node, right)
	node.HoldOne(right.node, left.node)
	// A task that sees part of one side cannot tell what on the other has no match.
	if outer&keyed.Right == 0 {
		node.DivideBy(0)
	}
	if outer&keyed.Left == 0 {
		node.DivideBy(1)
	}
	return newDataset(p, node, func(t *plan.Task, part int, emit func(Pair[K, R])) {
		t.Check(keyed.Join(t.Space(), lefts(t, part), rights(t, part), outer, decodeRows(t, leftCodec, rightCodec, row, emit)))
	})
}

// decodeRows decodes both values anew for each row, so that no two rows share memory.
//
//go:noinline
func decodeRows[K, V, W, R any](t *plan.Task, left pairCodec[K, V], right pairCodec[K, W], row func(Optional[V], Optional[W]) R, emit func(Pair[K, R])) keyed.MatchFunc {
	var (
		key K
		v   Optional[V]
		w   Optional[W]
	)
	return func(encodedKey, encodedLeft, encodedRight []byte, present keyed.Sides) error {
		t.Poll()
		v, w = Optional[V]{Found: present&keyed.Left != 0}, Optional[W]{Found: present&keyed.Right != 0}
		err := left.key.Decode(encodedKey, &key)
		if err == nil && v.Found {
			_, err = left.value.Decode(encodedLeft, &v.Value)
		}
		if err == nil && w.Found {
			_, err = right.value.Decode(encodedRight, &w.Value)
		}
		if err == nil {
			emit(KV(key, row(v, w)))
		}
		return err
	}
}

// BroadcastJoin is [Join] without a shuffle: small is computed first and sent to
// every executor, where it must fit in a quarter of the memory.
func BroadcastJoin[K, V, W any](large Dataset[Pair[K, V]], small Dataset[Pair[K, W]]) Dataset[Pair[K, Joined[V, W]]] {
	p := large.plan
	leftCodec, rightCodec := newPairCodec[K, V](p), newPairCodec[K, W](p)
	lefts, rights := leftCodec.encode(large), rightCodec.encode(small)

	collector := p.builder.Add(plan.Following(small.node, "Broadcast", nil))
	collector.Act = func(t *plan.Task, part int, _ plan.Action) []byte {
		var packed []byte
		t.Check(rights(t, part)(func(key, value []byte) error {
			packed = keyed.Pack(packed, key, value)
			return t.CheckResultSize(len(packed))
		}))
		return packed
	}

	budget := p.builder.Env.BroadcastBudget()
	build := func(packed []byte) (*keyed.Lookup, error) {
		table := keyed.NewLookup()
		defer table.Finish()
		return table, keyed.Unpack(packed)(func(key, value []byte) error {
			if !table.Add(key, value, budget) {
				return plan.Permanent(fmt.Errorf("the small side of the BroadcastJoin at %s needs over %d MiB; use Join, or raise spark.executor.memory", collector.Site, budget>>20))
			}
			return nil
		})
	}

	node := plan.Following(large.node, "BroadcastJoin", nil)
	node.Partitioner = large.node.Partitioner
	node.Prepare = func(ctx context.Context, run plan.Runner) (packed []byte, err error) {
		err = run(ctx, collector, plan.Action{Name: "broadcast"}, func(result []byte) error {
			packed = append(packed, result...)
			return nil
		})
		return packed, err
	}
	return newDataset(p, node, func(t *plan.Task, part int, emit func(Pair[K, Joined[V, W]])) {
		table := plan.Prepared(t, node, build)
		t.Check(table.Join(lefts(t, part), 0, decodeRows(t, leftCodec, rightCodec, innerRow[V, W], emit)))
	})
}
