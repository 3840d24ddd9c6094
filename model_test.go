package heddle_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/heddle-yarn/heddle"
	"github.com/heddle-yarn/heddle/heddletest"
)

var (
	modelSeed      = flag.Uint64("model.seed", 1, "the seed of the first random pipeline")
	modelPipelines = flag.Uint64("model.pipelines", 12, "how many pipelines to try for each record type and memory size")
)

// The model works on pairs of small integers. A domain disguises them as the
// types that the engine sees, without changing the order of the keys.
type domain[K, V any] struct {
	key     func(int) K
	value   func(int) V
	keyOf   func(K) int
	valueOf func(V) int
}

func (m domain[K, V]) pair(e entry) heddle.Pair[K, V] {
	return heddle.KV(m.key(e.Key), m.value(e.Value))
}

func (m domain[K, V]) entry(p heddle.Pair[K, V]) entry {
	return heddle.KV(m.keyOf(p.Key), m.valueOf(p.Value))
}

func (m domain[K, V]) entries(pairs []heddle.Pair[K, V]) []entry { return apply(pairs, m.entry) }

func TestRandomPipelinesAgreeWithTheModel(t *testing.T) {
	type compound struct {
		Group string
		Rank  int `heddle:"desc"`
	}
	number := func(s string) int { n, _ := strconv.Atoi(strings.TrimRight(s, "~")); return n }
	t.Run("numbers", func(t *testing.T) {
		checkPipelines(t, domain[int, int]{
			func(k int) int { return (k - 20) * 1001 }, func(v int) int { return v },
			func(k int) int { return k/1001 + 20 }, func(v int) int { return v },
		})
	})
	t.Run("strings", func(t *testing.T) {
		checkPipelines(t, domain[string, string]{
			func(k int) string { return fmt.Sprintf("%04d", k) + strings.Repeat("~", k%23) },
			func(v int) string { return strconv.Itoa(v) + strings.Repeat("~", v%7*v%200) },
			number, number,
		})
	})
	t.Run("structs and slices", func(t *testing.T) {
		checkPipelines(t, domain[compound, []int]{
			func(k int) compound { return compound{fmt.Sprintf("%03d", k/10), -(k % 10)} },
			func(v int) []int { return slices.Repeat([]int{v}, 1+v%3) },
			func(k compound) int { return 10*number(k.Group) - k.Rank },
			func(v []int) int { return v[len(v)-1] },
		})
	})
}

func checkPipelines[K, V any](t *testing.T, m domain[K, V]) {
	operators := m.operators()
	steps := heddle.Define(unique(), func(p *heddle.Plan, s step[K, V]) heddle.Dataset[heddle.Pair[K, V]] {
		return operators[s.Operator].build(s.Left.In(p), s.Right.In(p), s.N)
	})
	sources := heddle.Define(unique(), m.source)
	for i, fraction := range []string{"0.000004", "0.0002", "0.6"} { // of 1 GiB: a task has 1 KiB, 50 KiB, 150 MiB
		d := heddletest.Driver(t, "spark.memory.fraction="+fraction, "spark.files.maxPartitionBytes=1500", fmt.Sprint("spark.executor.cores=", 1+i%2),
			"heddle.policy="+[]string{"spec", "tuned"}[i%2], "heddle.join.skewThreshold=1")
		for n := range *modelPipelines {
			seed := *modelSeed + n
			t.Run(fmt.Sprintf("memory=%s/seed=%d", fraction, seed), func(t *testing.T) {
				run := func() []entry {
					p := pipeline[K, V]{T: t, domain: m, driver: d, random: rand.New(rand.NewPCG(seed, uint64(i))), sources: sources, steps: steps}
					return p.run(operators)
				}
				if first := run(); n%3 == 0 {
					wantEqual(t, run(), first) // recovery relies on a rerun giving the same order too
				}
			})
		}
	}
}

// step is the argument of the plan that applies one operator.
type step[K, V any] struct {
	Operator, N int
	Left, Right heddle.Ref[heddle.Pair[K, V]]
}

type origin struct {
	Entries    []entry
	Path       string // instead of Entries
	Partitions int
}

func (m domain[K, V]) source(p *heddle.Plan, o origin) heddle.Dataset[heddle.Pair[K, V]] {
	if o.Path == "" {
		return p.Parallelize(apply(o.Entries, m.pair), heddle.Partitions(o.Partitions))
	}
	return p.TextFile(o.Path).TryMap(func(line string) (heddle.Pair[K, V], error) {
		var e entry
		_, err := fmt.Sscan(line, &e.Key, &e.Value)
		return m.pair(e), err
	})
}

// known is a dataset with what the model expects of it.
type known[K, V any] struct {
	ref heddle.Ref[heddle.Pair[K, V]]
	expected
}

type expected struct {
	entries []entry
	ordered bool // the API promises this order
}

type pipeline[K, V any] struct {
	*testing.T
	domain[K, V]
	driver  *heddle.Driver
	random  *rand.Rand
	sources *heddle.Definition[origin, heddle.Pair[K, V]]
	steps   *heddle.Definition[step[K, V], heddle.Pair[K, V]]
}

// run applies operators to datasets made so far, and returns the last one's records.
func (p pipeline[K, V]) run(operators []operator[K, V]) []entry {
	const mostRecords = 6000
	made := []known[K, V]{p.start(), p.start()}
	for len(made) < 9 {
		left, right := len(made)-1, p.random.IntN(len(made))
		if p.random.IntN(4) == 0 {
			left, right = right, left
		}
		s := step[K, V]{p.random.IntN(len(operators)), 1 + p.random.IntN(5), made[left].ref, made[right].ref}
		op := operators[s.Operator]
		next := known[K, V]{expected: op.model(made[left].expected, made[right].expected, s.N)}
		if len(next.entries) > mostRecords {
			continue
		}
		p.Logf("%d = %s(%d, %d, n=%d): %d records", len(made), op.name, left, right, s.N, len(next.entries))
		next.ref = p.steps.Bind(p.driver, s)
		made = append(made, p.act(next, made[right]))
	}
	return p.check(made[len(made)-1])
}

func (p pipeline[K, V]) start() known[K, V] {
	size, keys := []int{0, 3, 200, 700, 1500}[p.random.IntN(5)], []int{3, 60, 500, 9000}[p.random.IntN(4)]
	skewed := p.random.IntN(4) == 0
	var entries []entry
	var text strings.Builder
	for range size {
		e := heddle.KV(p.random.IntN(keys), p.random.IntN(modulus))
		if skewed && p.random.IntN(2) == 0 {
			e.Key = 1
		}
		entries = append(entries, e)
		fmt.Fprint(&text, e.Key, e.Value, []string{"\n", "\r\n"}[e.Value%2])
	}
	o := origin{Entries: entries, Partitions: 1 + p.random.IntN(4)}
	if p.random.IntN(2) == 0 {
		o = origin{Path: writeFile(p, p.TempDir(), "pairs", text.String())}
	}
	p.Logf("a source of %d records and %d keys; skewed: %v; a file: %v", size, keys, skewed, o.Path != "")
	return known[K, V]{p.sources.Bind(p.driver, o), expected{entries, true}}
}

// act may call an action, which leaves shuffle files and caches for the later steps to find.
func (p pipeline[K, V]) act(k, earlier known[K, V]) known[K, V] {
	switch p.random.IntN(12) {
	case 0:
		p.check(k)
	case 1:
		n, err := k.ref.Count(p.Context())
		must(p, err)
		wantEqual(p, n, len(k.entries))
	case 2:
		n := p.random.IntN(300)
		some, err := k.ref.Take(p.Context(), n)
		must(p, err)
		wantEqual(p, p.entries(some), p.check(k)[:min(n, len(k.entries))])
	case 3:
		var err error
		k.ref, err = k.ref.Checkpoint(p.Context())
		must(p, err)
	case 4:
		earlier.ref.Unpersist()
	}
	return k
}

func (p pipeline[K, V]) check(k known[K, V]) []entry {
	got := p.entries(collect(p, k.ref))
	if k.ordered {
		wantEqual(p, got, k.entries)
	} else {
		wantEqual(p, sorted(got), sorted(k.entries))
	}
	return got
}

func compareEntries(a, b entry) int { return cmp.Or(a.Key-b.Key, a.Value-b.Value) }

func sorted(entries []entry) []entry {
	return slices.SortedFunc(slices.Values(entries), compareEntries)
}

func apply[T, U any](records []T, f func(T) U) []U {
	results := make([]U, len(records))
	for i, record := range records {
		results[i] = f(record)
	}
	return results
}
