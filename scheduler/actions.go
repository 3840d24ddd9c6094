package scheduler

import (
	"errors"
	"time"
)

// An Action is a decision. Some are orders that the caller must carry out; the
// rest are notices for logs and displays. String gives one readable line.
type Action interface{ String() string }

// Task identifies an attempt in the actions that concern it.
type Task struct {
	Attempt      AttemptID
	Stage        StageID
	StageAttempt int
	Partition    int // or the number of a further [Piece]
	Number       int // earlier attempts of this task in this stage attempt
	Executor     ExecutorID
	Host         string
}

// Launch orders an attempt to be run. It computes Piece of Dataset.
type Launch struct {
	Task
	Locality    Locality
	Speculative bool
	Dataset     DatasetID
	Piece       Piece
	// Job is the job that a result task answers, or the one on whose behalf a
	// map stage was started.
	Job JobID
	// Map is true if the task writes Shuffle, with Attempt as its map id.
	Map      bool
	Shuffle  ShuffleID
	Reducers int
	// After is an attempt on the same executor whose slot this one shares (W10),
	// or 0. It must not start until that one, and those that it follows, have ended.
	After AttemptID
}

// KillTask orders an attempt to be interrupted. Its end must still be reported.
type KillTask struct {
	Task
	Reason string
}

// DeliverResult orders the attempt's result to be given to the job, once for
// each partition (D6).
type DeliverResult struct {
	Job       JobID
	Partition int
	Attempt   AttemptID
}

// MergeAccumulators orders the attempt's accumulator updates to be applied, once
// for each partition of a stage (U6).
type MergeAccumulators struct{ Attempt AttemptID }

// CommitAnswer answers a [CommitRequested].
type CommitAnswer struct {
	Attempt AttemptID
	Granted bool
	Reason  string // why not
}

// DropBlocks orders every executor to discard its cached partitions of a
// dataset, before it starts any task launched later.
type DropBlocks struct {
	Dataset DatasetID
	Reason  string
}

// RemoveShuffle orders a shuffle's files to be deleted, before any task launched
// later starts.
type RemoveShuffle struct{ Shuffle ShuffleID }

// StartExecutor orders an executor to be started in a granted container.
type StartExecutor struct {
	Executor  ExecutorID
	Container Container
}

// ReleaseContainer orders a container to be given back, which stops whatever
// runs in it. A [Heartbeat] is due at once to carry the release.
type ReleaseContainer struct {
	Container ContainerID
	Reason    string
}

// Heartbeat orders a call to the cluster manager (Y1). It holds the whole wanted
// state, not changes. The caller may keep its slices but not modify them.
type Heartbeat struct {
	Requests  []Request
	Blacklist []string
	Progress  float64 // the finished share of the running stages' tasks
}

// Request asks for Count containers, each preferably on one of Hosts, or else
// of Racks, or else anywhere. Both lists are sorted, and empty if unplaced.
type Request struct {
	Hosts []string
	Racks []string
	Count int
}

// ApplicationFailed orders the application to end (Y7). Every job has
// been failed by then, and later ones fail at once.
type ApplicationFailed struct{ Reason string }

// JobStarted notes that a job was accepted.
type JobStarted struct {
	Job   JobID
	Name  string
	Stage StageID // its result stage
	Pool  string
}

// JobEnded is the last word on a job. Err is nil on success, wraps
// [ErrCancelled] after a cancellation, and is an [*AbortError] after an abort.
type JobEnded struct {
	Job JobID
	Err error
}

// ErrCancelled marks the error of a job that was ended by [JobCancelled].
var ErrCancelled = errors.New("job cancelled")

// AbortError says why a stage was given up.
type AbortError struct {
	Stage  StageID
	Name   string
	Reason string // complete, with the last failure's message
	Task   *Task  // the attempt whose failure led to it, if one did
	Detail string // that failure's TaskFailed.Detail
}

// StageStarted notes a new stage attempt.
type StageStarted struct {
	Stage        StageID
	StageAttempt int
	Name         string
	Job          JobID
	Map          bool
	Parents      []StageID // the stages whose shuffles it reads
	Partitions   []int     // those that this attempt runs
}

// PartitionCut notes that several tasks will share a skewed partition (W10).
type PartitionCut struct {
	Stage     StageID
	Partition int
	Bytes     int64
	Tasks     []int
}

// StageEnded notes the end of a stage attempt.
type StageEnded struct {
	Stage        StageID
	StageAttempt int
	Failure      string // empty on success
}

// AttemptEnded notes the end of an attempt, once for each [Launch].
type AttemptEnded struct {
	Task
	Outcome  Outcome
	Duration time.Duration
	Counted  bool // against the task's limit (U4)
	Message  string
}

// TaskRequeued notes that a task is pending again.
type TaskRequeued struct {
	Stage     StageID
	Partition int
	Failures  int // counted so far
	Reason    string
}

// CopyQueued notes that a slow task will get a speculative copy (S3).
type CopyQueued struct {
	Task   // the slow attempt
	Reason string
}

// LogException is a task's error, to be logged with its Detail if Full (U5).
type LogException struct {
	Task
	Message string
	Detail  string
	Full    bool
	Repeats int // since it was last logged in full
}

// StoppedWaiting notes that tasks start although too few executors have registered (R2).
type StoppedWaiting struct{ Have, Need int }

// OutputsLost notes that map outputs were dropped.
type OutputsLost struct {
	Shuffle    ShuffleID
	Stage      StageID
	Partitions []int
	Reason     string
}

// ExecutorRemoved notes that an executor is gone, once for each
// [StartExecutor]. The caller should close its connection.
type ExecutorRemoved struct {
	Executor ExecutorID
	Host     string
	Reason   string
	Failure  bool // it counts towards Y7
}

// ExecutorDraining notes that an executor gets no more tasks.
type ExecutorDraining struct {
	Executor ExecutorID
	Reason   string
}

// Scope is what an exclusion applies to.
type Scope uint8

// The scopes of exclusion.
const (
	TaskScope        Scope = iota // X2
	StageScope                    // X3
	ApplicationScope              // X4 and X6
	LaunchScope                   // Y8: no new containers
)

// Exclusion names an executor or host that is being avoided.
type Exclusion struct {
	Scope     Scope
	Stage     StageID    // TaskScope and StageScope
	Partition int        // TaskScope
	Executor  ExecutorID // 0 if the whole host is meant
	Host      string
}

// Excluded notes the start of an exclusion.
type Excluded struct {
	Exclusion
	Until  time.Duration
	Reason string
}

// ExclusionLifted notes that an exclusion timed out (X5).
type ExclusionLifted struct{ Exclusion }

// TargetChanged notes a new number of wanted executors (A5).
type TargetChanged struct {
	From, To int
	Reason   string
}

// Rejected says that an event made no sense and changed nothing.
type Rejected struct {
	Event Event
	Err   error
}
