package scheduler

import "iter"

// Identifiers that the caller chooses.
type (
	DatasetID   int
	ShuffleID   int
	JobID       int // lower ids go first under FIFO (F1)
	ContainerID string
)

// Identifiers that the scheduler assigns and never reuses.
type (
	StageID    int   // from 0, parents before children
	ExecutorID int   // from 1
	AttemptID  int64 // from 1; a map attempt's id also names its shuffle output
)

// Dataset is one node of the lineage graph.
type Dataset struct {
	ID         DatasetID
	Name       string
	Partitions int
	Narrow     []Narrow
	Shuffles   []Shuffle
	// Cached says that executors keep the partitions they compute.
	Cached bool
	// Hosts lists each partition's preferred hosts. It is empty or has
	// Partitions entries.
	Hosts [][]string
	// Bytes gives the size of each partition of a source, if it is known. It is
	// empty or has Partitions entries.
	Bytes []int64
	// Divisible names shuffles, which it or a one-to-one ancestor reads, whose blocks need
	// not meet in one task: a partition can be computed in pieces, from some blocks each.
	Divisible []ShuffleID
	// Indeterminate says that computing a partition twice may give different
	// records (D13). Datasets derived from this one inherit it. Without it,
	// a rerun is taken to differ only if its checksum does (W7).
	Indeterminate bool
}

// Shuffle is a wide dependency: each partition of Parent is a map task, and
// partition i of the dependent dataset reads block i of every map output.
// Datasets that name the same ID share one stage and its outputs.
type Shuffle struct {
	ID     ShuffleID
	Parent DatasetID
}

// Narrow is a dependency that is computed within the dependent task. Build one
// with [OneToOne], [Range] or [Grouped].
type Narrow struct {
	Parent DatasetID
	Kind   NarrowKind
	Start  int     // NarrowRange: the child partition fed by parent partition 0
	Count  int     // NarrowRange: the parent's partitions
	Groups [][]int // NarrowGrouped: each child partition's parent partitions
}

// NarrowKind says how a [Narrow] pairs partitions.
type NarrowKind uint8

// The kinds of narrow dependency.
const (
	NarrowOneToOne NarrowKind = iota
	NarrowRange
	NarrowGrouped
)

// OneToOne feeds child partition i from parent partition i, as a map does.
func OneToOne(parent DatasetID) Narrow { return Narrow{Parent: parent} }

// Range feeds count child partitions, from start on, from the parent's count
// partitions, as one input of a union does.
func Range(parent DatasetID, start, count int) Narrow {
	return Narrow{Parent: parent, Kind: NarrowRange, Start: start, Count: count}
}

// Grouped feeds child partition i from the parent partitions in groups[i], as
// a coalesce does.
func Grouped(parent DatasetID, groups [][]int) Narrow {
	return Narrow{Parent: parent, Kind: NarrowGrouped, Groups: groups}
}

// Parents yields the parent partitions that feed a child partition.
func (n Narrow) Parents(child int) iter.Seq[int] {
	return func(yield func(int) bool) {
		switch n.Kind {
		case NarrowOneToOne:
			yield(child)
		case NarrowRange:
			if child >= n.Start && child < n.Start+n.Count {
				yield(child - n.Start)
			}
		case NarrowGrouped:
			for _, parent := range n.Groups[child] {
				if !yield(parent) {
					return
				}
			}
		}
	}
}

// MapOutput locates one map task's block for one reducer.
type MapOutput struct {
	Executor ExecutorID // which may be gone, if a shuffle service has its files
	Host     string
	Map      AttemptID
	Size     int64 // exact; an empty block need not be fetched
}

// Locality says how near a task runs to its data (L1). Lower is better.
type Locality uint8

// The locality levels, best first.
const (
	ProcessLocal Locality = iota
	NodeLocal
	NoPref
	RackLocal
	Any
)

var localityNames = [...]string{"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"}

// String returns the name that Spark prints.
func (l Locality) String() string { return localityNames[l] }
