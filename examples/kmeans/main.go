// Kmeans clusters points, starting from the first K, and prints the centres.
//
//	kmeans POINTS K ROUNDS
//
// A point is a line of coordinates separated by spaces.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/heddle-yarn/heddle"
)

type Point []float64

// Sum is the total of some points.
type Sum struct {
	Total Point
	Count int
}

type Round struct {
	Points  heddle.Ref[Point]
	Centres []Point
}

func readPoints(p *heddle.Plan, in string) heddle.Dataset[Point] {
	return p.TextFile(in).TryMap(parsePoint).Filter(func(x Point) bool { return len(x) > 0 })
}

// The first K points come from the file, since a cache is filled a whole partition at a time.
var read = heddle.Define("read", readPoints)

var load = heddle.Define("load", func(p *heddle.Plan, in string) heddle.Dataset[Point] {
	return readPoints(p, in).Cache()
})

var assign = heddle.Define("assign", func(p *heddle.Plan, r Round) heddle.Dataset[heddle.Pair[int, Sum]] {
	cells := r.Points.In(p).TryMap(func(x Point) (heddle.Pair[int, Sum], error) {
		centre, err := nearest(r.Centres, x)
		return heddle.KV(centre, Sum{x, 1}), err
	})
	return heddle.ReduceByKey(cells, func(a, b Sum) Sum {
		for i, c := range b.Total {
			a.Total[i] += c
		}
		return Sum{a.Total, a.Count + b.Count}
	})
})

func parsePoint(line string) (Point, error) {
	x := make(Point, 0, strings.Count(line, " ")+1)
	for field := range strings.FieldsSeq(line) {
		c, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, fmt.Errorf("point %q: %q is not a number", line, field)
		}
		x = append(x, c)
	}
	return x, nil
}

func nearest(centres []Point, x Point) (best int, err error) {
	least := math.Inf(1)
	for i, centre := range centres {
		if len(centre) != len(x) {
			return 0, fmt.Errorf("points %v and %v have different dimensions", centre, x)
		}
		distance := 0.0
		for j, c := range centre {
			distance += (c - x[j]) * (c - x[j])
		}
		if distance < least {
			best, least = i, distance
		}
	}
	return best, nil
}

func kmeans(ctx context.Context, d *heddle.Driver, in string, k, rounds int) ([]Point, error) {
	centres, err := read.Bind(d, in).Take(ctx, k)
	if err != nil {
		return nil, err
	}
	if len(centres) < k {
		return nil, fmt.Errorf("%s has %d points, fewer than K", in, len(centres))
	}
	points := load.Bind(d, in)
	for range rounds {
		cells, err := assign.Bind(d, Round{points, centres}).Collect(ctx)
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			for i, c := range cell.Value.Total {
				centres[cell.Key][i] = c / float64(cell.Value.Count)
			}
		}
	}
	return centres, nil
}

func main() {
	heddle.Main(func(ctx context.Context, d *heddle.Driver) error {
		k, _ := strconv.Atoi(flag.Arg(1))
		rounds, err := strconv.Atoi(flag.Arg(2))
		if flag.NArg() != 3 || k < 1 || err != nil || rounds < 0 {
			return errors.New("usage: kmeans POINTS K ROUNDS")
		}
		centres, err := kmeans(ctx, d, flag.Arg(0), k, rounds)
		for _, centre := range centres {
			fmt.Println(strings.Trim(fmt.Sprint(centre), "[]"))
		}
		return err
	})
}
