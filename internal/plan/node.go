package plan

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"runtime"

	"github.com/heddle-yarn/heddle/internal/shuffle"
	"github.com/heddle-yarn/heddle/scheduler"
)

// ID names a binding, a node or a shuffle; all three come from one counter.
type ID int

// Partitioner says what is known of where a dataset's keys are.
type Partitioner uint8

// The kinds of partitioner.
const (
	Unpartitioned Partitioner = iota
	Hashed                    // by key hash: datasets with as many partitions line up
	Custom                    // each key is in one partition, by a rule that nothing else shares
)

// Node is one step of a plan.
type Node struct {
	ID          ID
	Bound       *Bound
	Op          string // the API function that made it
	Site        string // where the user called that
	Record      reflect.Type
	Detail      any // anything else that must be the same in every process
	Partitions  int
	Partitioner Partitioner
	Cached      bool
	// PerRecord says that each record comes from one record of a file and from nothing
	// else, so that a sample of the file gives a sample of the node.
	PerRecord bool
	// Divisible is [scheduler.Dataset.Divisible].
	Divisible []scheduler.ShuffleID

	// Splits and Hosts describe each partition of a source, in the driver only.
	Splits [][]byte
	Inputs []string // names each split, for a source that reads files
	Bytes  []int64  // likewise, its size
	Hosts  [][]string

	// Flow is the typed function that computes a partition.
	Flow any
	// Act answers an action for one partition. Only nodes that end a job have it.
	Act func(t *Task, part int, a Action) []byte
	// Prepare runs in the driver before the first job that needs the node. Tasks
	// read its result with [Prepared].
	Prepare func(ctx context.Context, run Runner) ([]byte, error)

	function string
	narrow   []narrow
	shuffles []*Shuffle
	holders  holders
	ready    once[struct{}]
	prepared once[any]
}

type narrow struct {
	parent *Node
	scheduler.Narrow
}

// Runner runs a job on every partition of a node, and passes on the results in order.
type Runner func(ctx context.Context, node *Node, a Action, each func(result []byte) error) error

// Shuffle is a wide dependency.
type Shuffle struct {
	ID     ID
	Parent *Node
	Reader *Node
	Write  func(t *Task, part int, w *shuffle.Writer)
}

// NewNode starts a node with no parents. fn is the user's function, or nil.
func NewNode(op string, fn any) *Node {
	n := &Node{Op: op}
	if fn != nil {
		if f := runtime.FuncForPC(reflect.ValueOf(fn).Pointer()); f != nil {
			n.function = f.Name()
		}
	}
	return n
}

// Following starts a node that has a partition for each of parent's.
func Following(parent *Node, op string, fn any) *Node {
	n := NewNode(op, fn)
	n.Partitions = parent.Partitions
	n.Follow(parent)
	return n
}

// Follow makes each partition depend on the same partition of parent.
func (n *Node) Follow(parent *Node) { n.depend(parent, scheduler.OneToOne(parent.Dataset())) }

// Append adds parent's partitions after those that n has.
func (n *Node) Append(parent *Node) {
	n.depend(parent, scheduler.Range(parent.Dataset(), n.Partitions, parent.Partitions))
	n.Partitions += parent.Partitions
}

// Merge makes n's partitions from runs of parent's.
func (n *Node) Merge(parent *Node, partitions int) {
	groups := make([][]int, partitions)
	for part := range parent.Partitions {
		group := part * partitions / parent.Partitions
		groups[group] = append(groups[group], part)
	}
	n.Partitions = partitions
	n.depend(parent, scheduler.Grouped(parent.Dataset(), groups))
	n.holders.emitting = n.holders.peak // later parent partitions start after the first has emitted
}

func (n *Node) depend(parent *Node, how scheduler.Narrow) {
	n.narrow = append(n.narrow, narrow{parent, how})
	n.holders = n.holders.or(n.holdersOf(parent))
}

// DivideBy lets tasks share out a partition's records from one of n's inputs. It takes
// effect only if all of them are shuffled, since each task must read the others again.
func (n *Node) DivideBy(input int) {
	if len(n.narrow) == 0 {
		n.Divisible = append(n.Divisible, scheduler.ShuffleID(n.shuffles[input].ID))
	}
}

// ParentPartitions yields the narrow inputs of a partition: which parent, and which of its partitions.
func (n *Node) ParentPartitions(part int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, dep := range n.narrow {
			for parentPart := range dep.Parents(part) {
				if !yield(i, parentPart) {
					return
				}
			}
		}
	}
}

// Dataset returns the id by which the scheduler knows the node.
func (n *Node) Dataset() scheduler.DatasetID { return scheduler.DatasetID(n.ID) }

// Name describes the node to a user.
func (n *Node) Name() string { return n.Op + " at " + n.Site }

// Describe returns what the scheduler needs to know of the node, but for its hosts.
func (n *Node) Describe() scheduler.Dataset {
	d := scheduler.Dataset{ID: n.Dataset(), Name: n.Name(), Partitions: n.Partitions, Cached: n.Cached, Bytes: n.Bytes, Divisible: n.Divisible}
	for _, dep := range n.narrow {
		d.Narrow = append(d.Narrow, dep.Narrow)
	}
	for _, s := range n.shuffles {
		d.Shuffles = append(d.Shuffles, scheduler.Shuffle{ID: scheduler.ShuffleID(s.ID), Parent: s.Parent.Dataset()})
	}
	return d
}

// shape is the node's line of the plan's fingerprint.
func (n *Node) shape() string {
	var parents []ID
	for parent := range n.parents() {
		parents = append(parents, parent.ID)
	}
	line := fmt.Sprintf("%d = %s(%s) of %v: %d partitions of %v", n.ID, n.Op, n.function, parents, n.Partitions, n.Record)
	if n.Detail != nil {
		line += fmt.Sprintf(" (%v)", n.Detail)
	}
	return line
}

func (n *Node) parents() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, dep := range n.narrow {
			if !yield(dep.parent) {
				return
			}
		}
		for _, s := range n.shuffles {
			if !yield(s.Parent) {
				return
			}
		}
	}
}

// PrepareAll calls prepare, once ever and parents first, for each node of the
// lineage that has a Prepare function.
func (n *Node) PrepareAll(prepare func(*Node) error) error {
	_, err := n.ready.do(func() (none struct{}, err error) {
		for parent := range n.parents() {
			if err := parent.PrepareAll(prepare); err != nil {
				return none, err
			}
		}
		if n.Prepare == nil {
			return none, nil
		}
		return none, prepare(n)
	})
	return err
}
