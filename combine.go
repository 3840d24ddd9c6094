package heddle

import (
	"github.com/heddle-yarn/heddle/internal/keyed"
	"github.com/heddle-yarn/heddle/internal/plan"
)

// ReduceByKey merges the values of each key, first within each partition and then
// across them. merge must be associative; it may change and return its first argument.
func ReduceByKey[K, V any](d Dataset[Pair[K, V]], merge func(V, V) V, opts ...Option) Dataset[Pair[K, V]] {
	return combine(d, "ReduceByKey", Combiner[V, V]{func(v V) V { return v }, merge, merge}, opts)
}

// Combiner folds values of type V into a result of type C. Add and Merge may
// change and return their first argument.
type Combiner[V, C any] struct {
	Create func(V) C    // starts a result from the first value
	Add    func(C, V) C // adds a further value
	Merge  func(C, C) C // joins two partial results; must be associative
}

// CombineByKey is [ReduceByKey] for a result whose type differs from the values'.
func CombineByKey[K, V, C any](d Dataset[Pair[K, V]], c Combiner[V, C], opts ...Option) Dataset[Pair[K, C]] {
	return combine(d, "CombineByKey", c, opts)
}

// Distinct keeps one of each record. Records must be fit to be keys.
func Distinct[T any](d Dataset[T], opts ...Option) Dataset[T] {
	return Keys(ReduceByKey(asKeys(d), func(struct{}, struct{}) struct{} { return struct{}{} }, opts...))
}

func combine[K, V, C any](d Dataset[Pair[K, V]], op string, c Combiner[V, C], opts []Option) Dataset[Pair[K, C]] {
	p := d.plan
	codecs := newPairCodec[K, C](p)
	partial := keyedStep[Pair[K, V], Pair[K, C]](d, op+"Locally", c.Add, nil)
	partial.node.Divisible = d.node.Divisible
	partial.node.Hold()
	node := p.byKey(op, c.Merge, opts, partial.node)
	in := p.gather(node, partial.node, combineLocally(d, c, codecs))
	node.HoldAll(partial.node)
	return newDataset(p, node, func(t *plan.Task, part int, emit func(Pair[K, C])) {
		var key K
		t.Check(keyed.Combine(t.Space(), in(t, part), codecs.value, c.Merge, func(encoded []byte, result *C) error {
			t.Poll()
			if err := codecs.key.Decode(encoded, &key); err != nil {
				return err
			}
			emit(KV(key, *result))
			return nil
		}))
	})
}

// combineLocally is the map side. It never spills: a full table is passed on as it
// is, and the reducer merges whatever repeats.
//
//go:noinline
func combineLocally[K, V, C any](d Dataset[Pair[K, V]], c Combiner[V, C], codecs pairCodec[K, C]) encodedFlow {
	fold := keyed.Fold[V, C]{Create: c.Create, Add: c.Add, Codec: codecs.value}
	return func(t *plan.Task, part int) keyed.Records {
		return func(add func(key, value []byte) error) error {
			table := keyed.NewTable(fold, t.Space().Budget, add)
			var scratch []byte
			d.flow(t, part, func(pair Pair[K, V]) {
				t.Check(table.Put(codecs.key.Bytes(&scratch, &pair.Key), pair.Value))
			})
			return table.Drain()
		}
	}
}
