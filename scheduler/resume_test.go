package scheduler_test

import (
	"slices"
	"testing"

	. "github.com/heddle-yarn/heddle/scheduler"
)

func TestPiecesAreRestoredOnlyIfTheyMakeUpTheirPartition(t *testing.T) {
	const source, join = 0, 1 // each dataset, and the shuffle that it writes
	for name, c := range map[string]struct {
		ranges [][2]int
		want   []AttemptID // nil if partition 0 must run again
	}{
		"all":              {[][2]int{{0, 1}, {1, 2}, {2, 3}}, []AttemptID{10, 11, 12, 20}},
		"beside the whole": {[][2]int{{0, 0}, {0, 2}}, []AttemptID{10, 20}},
		"a gap":            {[][2]int{{0, 1}, {2, 3}}, nil},
		"an overlap":       {[][2]int{{0, 2}, {1, 3}}, nil},
		"not the first":    {[][2]int{{1, 3}}, nil},
		"not the last":     {[][2]int{{0, 1}, {1, 2}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			restored := OutputsRestored{Shuffle: join}
			for i, r := range c.ranges {
				piece := Piece{Input: source, From: r[0], To: r[1]}
				restored.Outputs = append(restored.Outputs, RestoredOutput{Piece: piece, Executor: 1, Attempt: AttemptID(10 + i), Sizes: []int64{1}})
			}
			restored.Outputs = append(restored.Outputs, RestoredOutput{Piece: Piece{Partition: 1}, Executor: 1, Attempt: 20, Sizes: []int64{1}})

			s := must(New(baseConfig))
			for _, ev := range []Event{
				Resumed{Executors: []Container{{"c1", "h1"}}, LastAttempt: 100},
				DatasetDefined{Dataset{ID: source, Partitions: 3}},
				DatasetDefined{Dataset{ID: join, Partitions: 2, Shuffles: []Shuffle{{source, source}}, Divisible: []ShuffleID{source}}},
				DatasetDefined{Dataset{ID: 2, Partitions: 1, Shuffles: []Shuffle{{join, join}}}},
				restored,
			} {
				s.Step(0, ev)
			}
			inputs, _ := s.Inputs(join, 0)
			var got []AttemptID
			for _, in := range inputs {
				got = append(got, in.Map)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("a reducer reads %v, want %v", got, c.want)
			}
		})
	}
}
