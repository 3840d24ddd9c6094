package scheduler_test

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/heddle-yarn/heddle/scheduler"
)

var seeds = flag.Uint64("seeds", 2000, "random applications for TestInvariants to run")

func TestInvariants(t *testing.T) {
	t.Run("spec", func(t *testing.T) { checkInvariants(t, false) })
	t.Run("tuned", func(t *testing.T) {
		checkInvariants(t, true, "StoreBlocks", "PartitionCut", "shared slot", "loaded block")
	})
}

func checkInvariants(t *testing.T, tuned bool, alsoSeen ...string) {
	seen := map[string]int{}
	for seed := range *seeds {
		c := play(t, seed, tuned)
		for _, a := range c.trace {
			seen[reflect.TypeOf(a.action).Name()]++
			if l, ok := a.action.(Launch); ok && l.After != 0 {
				seen["shared slot"]++
			}
		}
		seen["success"] += c.succeeded
		seen["loaded block"] += c.loaded
		if seed%10 == 0 && c.story() != play(t, seed, tuned).story() {
			t.Fatalf("seed %d gave two different traces", seed)
		}
	}
	// The invariants say little unless the faults bite and most jobs survive them.
	for _, kind := range append(alsoSeen,
		"KillTask", "CopyQueued", "OutputsLost", "Excluded", "ExclusionLifted", "TargetChanged",
		"ExecutorDraining", "DropBlocks", "RemoveShuffle", "ApplicationFailed",
	) {
		if seen[kind] == 0 {
			t.Errorf("no seed led to %s", kind)
		}
	}
	if jobs := seen["JobEnded"]; seen["success"] < jobs*2/3 {
		t.Errorf("only %d of %d jobs succeeded", seen["success"], jobs)
	}
}

func play(t *testing.T, seed uint64, tuned bool) *chaos {
	c := newChaos(seed, tuned)
	defer func() {
		if problem := recover(); problem != nil {
			story := c.story()
			t.Logf("seed %d, with %+v and %+v, ended:\n%s", seed, c.cfg, c.datasets, story[max(0, len(story)-8000):])
			panic(problem)
		}
	}()
	c.run()
	return c
}

func failf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// provenance is the version of each map output that went into some data.
type provenance map[outputKey]uint64

type outputKey struct {
	shuffle   ShuffleID
	partition int
}

type taskKey struct {
	stage     StageID
	partition int
}

// checker keeps its own books from the scheduler's actions alone, and panics
// when an action breaks an invariant.
type checker struct {
	cfg      Config
	datasets []Dataset
	trace    []traced

	executors  map[ExecutorID]executorBook
	excluded   map[Exclusion]bool
	running    map[AttemptID]Launch
	launched   map[AttemptID]Task
	slots      map[AttemptID]AttemptID // each is named by its first attempt
	merged     map[taskKey]bool
	committers map[taskKey]AttemptID
	results    map[AttemptID]provenance
	jobs       map[JobID]*jobBook

	unended, succeeded int
}

type traced struct {
	at     time.Duration
	action Action
}

type executorBook struct {
	container ContainerID
	usable    bool
}

type jobBook struct {
	missing []int
	source  provenance
}

func newChecker(cfg Config) checker {
	return checker{
		cfg: cfg, executors: map[ExecutorID]executorBook{}, excluded: map[Exclusion]bool{},
		running: map[AttemptID]Launch{}, launched: map[AttemptID]Task{}, merged: map[taskKey]bool{},
		slots:      map[AttemptID]AttemptID{},
		committers: map[taskKey]AttemptID{}, results: map[AttemptID]provenance{}, jobs: map[JobID]*jobBook{},
	}
}

func (k *checker) story() string {
	var out strings.Builder
	for _, t := range k.trace {
		fmt.Fprintln(&out, t.at, t.action)
	}
	return out.String()
}

func (k *checker) expectJob(id JobID, partitions []int) {
	k.jobs[id] = &jobBook{slices.Clone(partitions), provenance{}}
}

func (k *checker) expectNoLaunches(id ExecutorID) {
	if e, ok := k.executors[id]; ok {
		e.usable = false
		k.executors[id] = e
	}
}

// slotsInUse counts the slots of the running attempts that match.
func (k *checker) slotsInUse(match func(Launch) bool) int {
	slots := map[AttemptID]bool{}
	for id, l := range k.running {
		if match(l) {
			slots[k.slots[id]] = true
		}
	}
	return len(slots)
}

func (k *checker) check(now time.Duration, action Action) {
	k.trace = append(k.trace, traced{now, action})
	switch a := action.(type) {
	case StartExecutor:
		k.executors[a.Executor] = executorBook{container: a.Container.ID, usable: true}
	case ExecutorRemoved:
		k.expectNoLaunches(a.Executor)
	case ExecutorDraining:
		k.expectNoLaunches(a.Executor)
	case Excluded:
		k.excluded[a.Exclusion] = true
	case ExclusionLifted:
		delete(k.excluded, a.Exclusion)
	case StageEnded: // a set's exclusions end with it
		maps.DeleteFunc(k.excluded, func(x Exclusion, _ bool) bool { return x.Scope <= StageScope && x.Stage == a.Stage })
	case Launch:
		k.checkLaunch(a)
	case AttemptEnded:
		k.checkEnd(a)
	case MergeAccumulators:
		t := k.launched[a.Attempt]
		if k.merged[taskKey{t.Stage, t.Partition}] {
			failf("accumulators of %v merged twice", t)
		}
		k.merged[taskKey{t.Stage, t.Partition}] = true
	case CommitAnswer:
		if t := k.launched[a.Attempt]; a.Granted {
			if holder := k.committers[taskKey{t.Stage, t.Partition}]; holder != 0 && holder != a.Attempt {
				failf("attempts %d and %d may both commit", holder, a.Attempt)
			}
			k.committers[taskKey{t.Stage, t.Partition}] = a.Attempt
		}
	case DeliverResult:
		k.checkDelivery(a)
	case JobEnded:
		if j := k.jobs[a.Job]; j == nil || a.Err == nil && len(j.missing) > 0 {
			failf("job %d ended twice, or without its results", a.Job)
		}
		if a.Err == nil {
			k.succeeded++
		}
		delete(k.jobs, a.Job)
		k.unended--
	case TargetChanged:
		if al := k.cfg.Allocation; !al.Dynamic || a.To < al.Min || a.To > al.Max {
			failf("the target is out of bounds")
		}
	case Rejected:
		failf("%v", a)
	}
}

func (k *checker) checkLaunch(a Launch) {
	if !k.executors[a.Executor].usable {
		failf("launch on an executor that is going or gone")
	}
	if k.slots[a.Attempt] = a.Attempt; a.After != 0 {
		if k.slots[a.Attempt] = k.slots[a.After]; !k.cfg.Tuned || k.running[a.After].Executor != a.Executor {
			failf("launch behind an attempt that is not there")
		}
	}
	for x := range k.excluded {
		here := x.Host == a.Host && (x.Executor == 0 || x.Executor == a.Executor)
		if here && (x.Scope == ApplicationScope ||
			x.Stage == a.Stage && (x.Scope == StageScope || x.Scope == TaskScope && x.Partition == a.Partition)) {
			failf("launch on %v", x)
		}
	}
	for _, twin := range k.running {
		if a.Speculative && twin.Stage == a.Stage && twin.StageAttempt == a.StageAttempt && twin.Partition == a.Partition && twin.Host == a.Host {
			failf("a copy shares its original's host")
		}
	}
	k.running[a.Attempt], k.launched[a.Attempt] = a, a.Task
	if k.slotsInUse(func(l Launch) bool { return l.Executor == a.Executor })*k.cfg.TaskCPUs > k.cfg.ExecutorCores {
		failf("cores oversubscribed")
	}
}

func (k *checker) checkEnd(a AttemptEnded) {
	if _, ok := k.running[a.Attempt]; !ok {
		failf("attempt %d ended twice", a.Attempt)
	}
	delete(k.running, a.Attempt)
	if key := (taskKey{a.Stage, a.Partition}); k.committers[key] == a.Attempt {
		delete(k.committers, key) // a delivery puts it back for good
	}
}

func (k *checker) checkDelivery(a DeliverResult) {
	j, t := k.jobs[a.Job], k.launched[a.Attempt]
	if j == nil || !slices.Contains(j.missing, a.Partition) {
		failf("an unwanted or repeated result")
	}
	j.missing = slices.DeleteFunc(j.missing, func(p int) bool { return p == a.Partition })
	k.committers[taskKey{t.Stage, t.Partition}] = a.Attempt
	for output, version := range k.results[a.Attempt] {
		if earlier, ok := j.source[output]; ok && earlier != version {
			failf("job %d mixes two versions of %+v", a.Job, output)
		}
		j.source[output] = version
	}
}
