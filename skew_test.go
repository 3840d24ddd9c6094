package heddle_test

import (
	"sync/atomic"
	"testing"

	"github.com/heddle-yarn/heddle"
	"github.com/heddle-yarn/heddle/heddletest"
)

func TestSkewedJoinIsCutOnlyWhereItsRowsStayTheSame(t *testing.T) {
	const partitions = 5
	type (
		pairs    = heddle.Dataset[entry]
		optional = heddle.Optional[int]
	)
	n := heddle.Partitions(partitions)
	inner := func(l, r pairs) ints {
		return heddle.Values(heddle.Join(l, r, n)).Map(func(j heddle.Joined[int, int]) int { return j.Left + 3*j.Right })
	}
	left := func(l, r pairs) ints {
		return heddle.Values(heddle.LeftJoin(l, r, n)).Map(func(j heddle.Joined[int, optional]) int { return j.Left + 3*j.Right.Value })
	}
	right := func(l, r pairs) ints {
		return heddle.Values(heddle.RightJoin(l, r, n)).Map(func(j heddle.Joined[optional, int]) int { return j.Left.Value + 3*j.Right })
	}
	full := func(l, r pairs) ints { return heddle.Keys(heddle.FullJoin(l, r, n)) }

	spec := heddletest.Driver(t)
	tuned := heddletest.Driver(t, "heddle.policy=tuned", "heddle.join.skewThreshold=1k")
	for name, c := range map[string]struct {
		join func(skewed, even pairs) ints
		cut  bool
	}{
		"inner":                    {inner, true},
		"inner, skewed right":      {func(s, e pairs) ints { return inner(e, s) }, true},
		"left":                     {left, true},
		"left, skewed right":       {func(s, e pairs) ints { return left(e, s) }, false},
		"right":                    {right, false},
		"right, skewed right":      {func(s, e pairs) ints { return right(e, s) }, true},
		"full":                     {full, false},
		"sampled":                  {func(s, e pairs) ints { return inner(s, e).Sample(0.5, 1) }, false},
		"cached":                   {func(s, e pairs) ints { return inner(s, e).Cache() }, false},
		"one side is not shuffled": {func(s, e pairs) ints { return inner(s, heddle.PartitionBy(e, partitions)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			var folds atomic.Int64
			rows := func(d *heddle.Driver) []entry {
				folds.Store(0)
				return sorted(collect(t, bind(d, func(p *heddle.Plan) heddle.Dataset[[]entry] {
					// Nine records in ten have key 0. Each side has keys that the other lacks.
					skewed := heddle.KeyBy(p.Range(20_000, heddle.Partitions(8)), func(i int) int { return max(0, i%1000-900) })
					even := heddle.KeyBy(p.Range(200, heddle.Partitions(2)), func(i int) int { return i / 2 * 2 })
					return c.join(skewed, even).Aggregate(
						func() []entry { folds.Add(1); return nil },
						func(all []entry, row int) []entry { return append(all, entry{Key: row}) },
						func(a, b []entry) []entry { return append(a, b...) })
				}))[0])
			}
			want := rows(spec)
			wantEqual(t, rows(tuned), want)
			if tasks := folds.Load() - 1; tasks > partitions != c.cut {
				t.Errorf("%d tasks computed %d partitions", tasks, partitions)
			}
		})
	}
}
