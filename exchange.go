package heddle

import (
	"cmp"
	"math/bits"

	"github.com/heddle-yarn/heddle/conf"
	"github.com/heddle-yarn/heddle/internal/codec"
	"github.com/heddle-yarn/heddle/internal/keyed"
	"github.com/heddle-yarn/heddle/internal/plan"
	"github.com/heddle-yarn/heddle/internal/shuffle"
	"github.com/heddle-yarn/heddle/internal/spill"
)

// A function whose closure runs for every record is marked noinline. Inlining it would
// copy the closure, and the compiler inlines no calls in such a copy.

// encodedFlow gives one partition as encoded pairs. Steps by key work on these, so
// that they are the same whether or not a shuffle lies behind them.
type encodedFlow func(t *plan.Task, part int) keyed.Records

// pairCodec converts between pairs and their bytes.
type pairCodec[K, V any] struct {
	key   *codec.Key[K]
	value *codec.Codec[V]
}

func newPairCodec[K, V any](p *Plan) pairCodec[K, V] {
	return pairCodec[K, V]{keyCodec[K](p), recordCodec[V](p)}
}

//go:noinline
func (c pairCodec[K, V]) encode(d Dataset[Pair[K, V]]) encodedFlow {
	return func(t *plan.Task, part int) keyed.Records {
		return func(add func(key, value []byte) error) error {
			// The codecs take pointers; one copy on the heap serves every record.
			var pair Pair[K, V]
			var scratch, value []byte
			d.flow(t, part, func(next Pair[K, V]) {
				pair = next
				value = c.value.Append(value[:0], &pair.Value)
				t.Check(add(c.key.Bytes(&scratch, &pair.Key), value))
			})
			return nil
		}
	}
}

//go:noinline
func (c pairCodec[K, V]) decode(t *plan.Task, in keyed.Records, emit func(Pair[K, V])) {
	var pair Pair[K, V]
	t.Check(in(func(key, value []byte) error {
		t.Poll()
		if err := c.key.Decode(key, &pair.Key); err != nil {
			return err
		}
		if _, err := c.value.Decode(value, &pair.Value); err != nil {
			return err
		}
		emit(pair)
		return nil
	}))
}

// router returns, for one map task, the function that picks each key's partition.
type router func(t *plan.Task, mapPart int) func(key []byte) int

//go:noinline
func byHash(partitions int) router {
	route := func(key []byte) int {
		// Hash tables downstream use the same hash, so mix it before taking a share of its range.
		part, _ := bits.Mul64(codec.Hash(key)*0x9e3779b97f4a7c15, uint64(partitions))
		return int(part)
	}
	return func(*plan.Task, int) func([]byte) int { return route }
}

// exchange makes node read parent's records through a shuffle.
func (p *Plan) exchange(node, parent *plan.Node, in encodedFlow, route router) encodedFlow {
	s := p.builder.Shuffle(node, parent, func(t *plan.Task, part int, w *shuffle.Writer) {
		partitionOf := route(t, part)
		t.Check(in(t, part)(func(key, value []byte) error { return w.Add(partitionOf(key), key, value) }))
	})
	return func(t *plan.Task, part int) keyed.Records {
		return counted(t, keyed.FromCursor(func() spill.Cursor { return t.ReadShuffle(s, part) }))
	}
}

// counted reports records as the task's input.
//
//go:noinline
func counted(t *plan.Task, records keyed.Records) keyed.Records {
	return func(add func(key, value []byte) error) error {
		return records(func(key, value []byte) error {
			t.Count()
			return add(key, value)
		})
	}
}

// byKey starts a node that has all of a key's records in one partition. It takes
// over an input's partitioning where it can, since that input then needs no shuffle.
func (p *Plan) byKey(op string, fn any, opts []Option, inputs ...*plan.Node) *plan.Node {
	node := plan.NewNode(op, fn)
	requested := p.requestedPartitions(opts)
	fallback := p.shufflePartitions(inputs...)
	for _, in := range inputs {
		usable := in.Partitioner == plan.Hashed || (in.Partitioner == plan.Custom && len(inputs) == 1)
		// As in Spark, a partitioning is not worth keeping at a tenth of the parallelism.
		fits := in.Partitions == requested || (requested == 0 && in.Partitions*10 > fallback)
		if usable && fits && in.Partitions > node.Partitions {
			node.Partitioner, node.Partitions = in.Partitioner, in.Partitions
		}
	}
	if node.Partitions == 0 {
		node.Partitioner, node.Partitions = plan.Hashed, cmp.Or(requested, fallback)
	}
	return node
}

func (p *Plan) shufflePartitions(inputs ...*plan.Node) int {
	if conf.DefaultParallelism.IsSet(p.builder.Env.Conf) {
		return p.builder.Parallelism()
	}
	n := 1
	for _, in := range inputs {
		n = max(n, in.Partitions)
	}
	return n
}

// gather brings parent's records to the partitions of a node from byKey.
func (p *Plan) gather(node, parent *plan.Node, in encodedFlow) encodedFlow {
	if parent.Partitioner == node.Partitioner && parent.Partitions == node.Partitions {
		node.Follow(parent)
		return in
	}
	return p.exchange(node, parent, in, byHash(node.Partitions))
}

// gatherPairs is gather for a dataset that is sent as it is.
func gatherPairs[K, V any](p *Plan, node *plan.Node, d Dataset[Pair[K, V]]) (pairCodec[K, V], encodedFlow) {
	c := newPairCodec[K, V](p)
	return c, p.gather(node, d.node, c.encode(d))
}

// encode gives d's records as values without keys.
//
//go:noinline
func (d Dataset[T]) encode(c *codec.Codec[T]) encodedFlow {
	return func(t *plan.Task, part int) keyed.Records {
		return func(add func(key, value []byte) error) error {
			var record T
			var value []byte
			d.flow(t, part, func(next T) {
				record = next
				value = c.Append(value[:0], &record)
				t.Check(add(nil, value))
			})
			return nil
		}
	}
}

func decodeValues[T any](t *plan.Task, c *codec.Codec[T], in keyed.Records, emit func(T)) {
	var record T
	t.Check(in(func(_, value []byte) error {
		if _, err := c.Decode(value, &record); err != nil {
			return err
		}
		emit(record)
		return nil
	}))
}
