package scheduler

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// This file words the actions for people.

func (t Task) String() string {
	return fmt.Sprintf("task %d.%d of stage %d.%d", t.Partition, t.Number, t.Stage, t.StageAttempt)
}

func (t Task) located() string { return fmt.Sprintf("%v on executor %d (%s)", t, t.Executor, t.Host) }

func (a Launch) String() string {
	line := fmt.Sprintf("launch %s, %v", a.located(), a.Locality)
	if a.Speculative {
		line += ", speculative"
	}
	if a.After != 0 {
		line += ", in the slot of the task before"
	}
	return line
}

func (a KillTask) String() string { return because("kill "+a.located(), a.Reason) }

func (a DeliverResult) String() string {
	return fmt.Sprintf("deliver partition %d of job %d from attempt %d", a.Partition, a.Job, a.Attempt)
}

func (a MergeAccumulators) String() string {
	return fmt.Sprintf("merge the accumulators of attempt %d", a.Attempt)
}

func (a CommitAnswer) String() string {
	if a.Granted {
		return fmt.Sprintf("attempt %d may commit", a.Attempt)
	}
	return fmt.Sprintf("attempt %d may not commit: %s", a.Attempt, a.Reason)
}

func (a DropBlocks) String() string {
	return fmt.Sprintf("drop the cached partitions of dataset %d: %s", a.Dataset, a.Reason)
}

func (a RemoveShuffle) String() string { return fmt.Sprintf("remove shuffle %d", a.Shuffle) }

func (a StartExecutor) String() string {
	return fmt.Sprintf("start executor %d in %s on %s", a.Executor, a.Container.ID, a.Container.Host)
}

func (a ReleaseContainer) String() string { return because("release "+string(a.Container), a.Reason) }

func (a Heartbeat) String() string {
	line := "heartbeat"
	for _, r := range a.Requests {
		line += "; " + r.String()
	}
	if len(a.Blacklist) > 0 {
		line += "; avoid " + list(a.Blacklist)
	}
	return line
}

func (r Request) String() string {
	if len(r.Hosts) == 0 {
		return fmt.Sprintf("want %d anywhere", r.Count)
	}
	return fmt.Sprintf("want %d on %s", r.Count, list(r.Hosts))
}

func (a ApplicationFailed) String() string { return because("the application failed", a.Reason) }

func (a JobStarted) String() string {
	return fmt.Sprintf("job %d (%s) started in pool %s, ending in stage %d", a.Job, a.Name, a.Pool, a.Stage)
}

func (a JobEnded) String() string {
	if a.Err != nil {
		return fmt.Sprintf("job %d failed: %v", a.Job, a.Err)
	}
	return fmt.Sprintf("job %d succeeded", a.Job)
}

func (e *AbortError) Error() string {
	return fmt.Sprintf("stage %d (%s) aborted: %s", e.Stage, e.Name, e.Reason)
}

func (a StageStarted) String() string {
	return fmt.Sprintf("stage %d.%d (%s) started with %s", a.Stage, a.StageAttempt, a.Name, plural(len(a.Partitions), "task"))
}

func (a PartitionCut) String() string {
	further := fmt.Sprint(a.Tasks[1])
	if last := len(a.Tasks) - 1; last > 1 {
		further += fmt.Sprint(" to ", a.Tasks[last])
	}
	return fmt.Sprintf("partition %d of stage %d is skewed, with %.1f MiB; tasks %d and %s share it",
		a.Partition, a.Stage, float64(a.Bytes)/(1<<20), a.Tasks[0], further)
}

func (a StageEnded) String() string {
	if a.Failure != "" {
		return fmt.Sprintf("stage %d.%d stopped: %s", a.Stage, a.StageAttempt, a.Failure)
	}
	return fmt.Sprintf("stage %d.%d finished", a.Stage, a.StageAttempt)
}

func (a AttemptEnded) String() string {
	return because(fmt.Sprintf("%s %v after %v", a.located(), a.Outcome, brief(a.Duration)), a.Message)
}

func (a TaskRequeued) String() string {
	return fmt.Sprintf("requeue task %d of stage %d with %s: %s", a.Partition, a.Stage, plural(a.Failures, "counted failure"), a.Reason)
}

func (a CopyQueued) String() string { return because("queue a copy of "+a.located(), a.Reason) }

// String leaves out Detail, which may take many lines.
func (a LogException) String() string {
	if a.Full {
		return fmt.Sprintf("%s failed: %s", a.located(), a.Message)
	}
	return fmt.Sprintf("%s failed: %s (repeat %d)", a.located(), a.Message, a.Repeats)
}

func (a StoppedWaiting) String() string {
	return fmt.Sprintf("tasks start with %d of the %d awaited, since spark.scheduler.maxRegisteredResourcesWaitingTime has passed", a.Have, a.Need)
}

func (a OutputsLost) String() string {
	return fmt.Sprintf("stage %d lost %s: %s", a.Stage, plural(len(a.Partitions), "output"), a.Reason)
}

func (a ExecutorRemoved) String() string {
	return fmt.Sprintf("executor %d (%s) removed: %s", a.Executor, a.Host, a.Reason)
}

func (a ExecutorDraining) String() string {
	return fmt.Sprintf("executor %d gets no more tasks: %s", a.Executor, a.Reason)
}

func (x Exclusion) String() string {
	where := "host " + x.Host
	if x.Executor != 0 {
		where = fmt.Sprintf("executor %d (%s)", x.Executor, x.Host)
	}
	switch x.Scope {
	case TaskScope:
		return fmt.Sprintf("%s for task %d of stage %d", where, x.Partition, x.Stage)
	case StageScope:
		return fmt.Sprintf("%s for stage %d", where, x.Stage)
	case LaunchScope:
		return where + " for new containers"
	}
	return where + " for the application"
}

func (a Excluded) String() string { return fmt.Sprintf("exclude %v: %s", a.Exclusion, a.Reason) }

func (a ExclusionLifted) String() string { return fmt.Sprintf("stop excluding %v", a.Exclusion) }

func (a TargetChanged) String() string {
	return fmt.Sprintf("target goes from %d to %d: %s", a.From, a.To, a.Reason)
}

func (a Rejected) String() string { return fmt.Sprintf("rejected: %v", a.Err) }

func because(what, reason string) string {
	if reason == "" {
		return what
	}
	return what + ": " + reason
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// list joins names, or the first few if there are many.
func list(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func brief(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
