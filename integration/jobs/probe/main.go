// Probe is a job that tests can watch and steer; see jobtest.Probe.
//
//	probe DIR stages IN OUT    how many words of IN occur once, twice and so on, in three stages
//	probe DIR pause IN OUT     the same, but it counts the distinct words first and waits for standard input to end
//	probe DIR skew N           the total of a join of N records, most with one key, in four stages
//	probe DIR tasks N          one stage of N tasks, or no job if N is 0
//	probe DIR cache N          a pass over N cached partitions for each line of standard input
//	probe DIR exit STATUS      ends the driver's process
//
// All nodes of the mini-cluster see the local directory DIR.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"

	"github.com/heddle-yarn/heddle"
)

var partitions = flag.Int("partitions", 4, "of each shuffle")

var tasksRun = heddle.DefineCounter("tasks")

// watched reports each task of a stage, and lets the test hold or fail it.
func watched[T any](d heddle.Dataset[T], stage int) heddle.Dataset[T] {
	return d.MapPartitions(func(t *heddle.Task, in iter.Seq[T], emit func(T)) error {
		if err := obey(t, flag.Arg(0), stage); err != nil {
			return err
		}
		for record := range in {
			emit(record)
		}
		tasksRun.Add(t, 1)
		return nil
	})
}

func add(a, b int) int { return a + b }

var wordCounts = heddle.Define("counts", func(p *heddle.Plan, in string) heddle.Dataset[int] {
	words := watched(p.TextFile(in), 0).FlatMap(strings.FieldsSeq)
	ones := words.Map(func(word string) heddle.Pair[string, int] { return heddle.KV(word, 1) })
	return heddle.Values(watched(heddle.ReduceByKey(ones, add, heddle.Partitions(*partitions)), 1))
})

var frequencies = heddle.Define("frequencies", func(p *heddle.Plan, counts heddle.Ref[int]) heddle.Dataset[heddle.Pair[int, int]] {
	byCount := counts.In(p).Map(func(count int) heddle.Pair[int, int] { return heddle.KV(count, 1) })
	return watched(heddle.ReduceByKey(byCount, add, heddle.Partitions(*partitions)), 2)
})

var tasks = heddle.Define("tasks", func(p *heddle.Plan, n int) heddle.Dataset[int] {
	return watched(p.Range(n, heddle.Partitions(n)), 0)
})

var skewed = heddle.Define("skewed", func(p *heddle.Plan, n int) heddle.Dataset[int] {
	const keys = 100
	many := heddle.KeyBy(p.Range(n, heddle.Partitions(6)), func(i int) int { return max(0, i%(10*keys)-9*keys) })
	few := heddle.KeyBy(p.Range(keys, heddle.Partitions(1)), func(i int) int { return i })
	rows := heddle.Values(heddle.Join(many, few, heddle.Partitions(*partitions)))
	return watched(rows.Map(func(row heddle.Joined[int, int]) int { return row.Left }).Reduce(add), 3)
})

var cached = heddle.Define("cached", func(p *heddle.Plan, in heddle.Ref[int]) heddle.Dataset[int] {
	return in.In(p).Cache()
})

func main() {
	heddle.Main(func(ctx context.Context, d *heddle.Driver) error {
		n, _ := strconv.Atoi(flag.Arg(2))
		fmt.Println("starting")
		switch flag.Arg(1) {
		case "stages", "pause":
			counts := wordCounts.Bind(d, flag.Arg(2))
			if flag.Arg(1) == "pause" {
				if err := counts.Run(ctx); err != nil {
					return err
				}
				if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
					return err
				}
			}
			if err := frequencies.Bind(d, counts).SaveText(ctx, flag.Arg(3)); err != nil {
				return err
			}
		case "skew":
			total, err := skewed.Bind(d, n).Collect(ctx)
			if err != nil {
				return err
			}
			fmt.Println("total", total)
		case "tasks":
			if n == 0 {
				break
			}
			if err := tasks.Bind(d, n).Run(ctx); err != nil {
				return err
			}
		case "cache":
			data := cached.Bind(d, tasks.Bind(d, n))
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				count, err := data.Count(ctx)
				if err != nil {
					return err
				}
				fmt.Println(lines.Text(), count)
			}
		case "exit":
			fmt.Fprintln(os.Stderr, "told to exit")
			os.Exit(n)
		default:
			return fmt.Errorf("unknown command %q", flag.Arg(1))
		}
		fmt.Println(tasksRun.Value(d), "tasks")
		return nil
	})
}
