package scheduler_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	. "github.com/heddle-yarn/heddle/scheduler"
)

// label names an attempt: R'/2.0 is the first try at partition 2, in the second
// attempt of stage R.
func (sc *script) label(t Task) string {
	return fmt.Sprintf("%s/%d.%d", sc.stageLabel(t.Stage, t.StageAttempt), t.Partition, t.Number)
}

func (sc *script) stageLabel(id StageID, attempt int) string {
	return sc.stages[id] + strings.Repeat("'", attempt)
}

func (sc *script) attemptLabel(id AttemptID) string { return sc.label(sc.launches[id-1].Task) }

func (sc *script) pieceLabel(p Piece) string {
	return when(p.To != 0, fmt.Sprintf(" for partition %d from %s[%d:%d]", p.Partition, sc.datasets[p.Input].Name, p.From, p.To))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// record notes the facts of an action and leaves out its wording, so that
// messages can be improved without rewriting the scenarios.
func (sc *script) record(action Action) {
	switch a := action.(type) {
	case Launch:
		sc.launches = append(sc.launches, a)
		sc.note("launch", "%s on e%d %v%s", sc.label(a.Task), a.Executor, a.Locality, when(a.Speculative, " copy")+when(a.After != 0, " behind")+sc.pieceLabel(a.Piece))
		sc.step(TaskStarted{a.Attempt})
	case AttemptEnded:
		sc.ended[a.Attempt] = true
		sc.note("end", "%s%s", sc.label(a.Task), when(a.Counted, " counted"))
	case KillTask:
		sc.note("kill", "%s", sc.label(a.Task))
	case DeliverResult:
		sc.note("deliver", "%s", sc.attemptLabel(a.Attempt))
	case MergeAccumulators:
		sc.note("merge", "%s", sc.attemptLabel(a.Attempt))
	case CommitAnswer:
		sc.note("commit", "%s %v", sc.attemptLabel(a.Attempt), a.Granted)
	case TaskRequeued:
		sc.note("requeue", "%s/%d failures=%d", sc.stages[a.Stage], a.Partition, a.Failures)
	case CopyQueued:
		sc.note("copy", "%s", sc.label(a.Task))
	case LogException:
		sc.note("log", "%s%s", when(a.Full, "in full"), when(!a.Full, fmt.Sprint("repeat ", a.Repeats)))
	case StageStarted:
		sc.stages[a.Stage] = a.Name
		sc.note("stage", "%s (id %d) runs %v", sc.stageLabel(a.Stage, a.StageAttempt), a.Stage, shorten(a.Partitions))
	case OutputsLost:
		sc.note("lost", "%s %v", sc.stages[a.Stage], a.Partitions)
	case JobEnded:
		sc.note("job", "%d %s", a.Job, sc.jobOutcome(a.Err))
	case DropBlocks:
		sc.note("drop", "blocks of %s", sc.datasets[a.Dataset].Name)
	case StoreBlocks:
		sc.storing[a.Executor] = a.Blocks
		sc.note("store", "%d of e%d", len(a.Blocks), a.Executor)
	case RemoveShuffle:
		sc.note("drop", "shuffle of %s", sc.datasets[a.Shuffle].Name)
	case StartExecutor:
		sc.started[a.Executor] = a.Container.ID
		sc.note("start", "e%d in %s on %s", a.Executor, a.Container.ID, a.Container.Host)
	case ReleaseContainer:
		sc.note("release", "%s", a.Container)
	case ExecutorRemoved:
		sc.note("remove", "e%d%s", a.Executor, when(a.Failure, " failure"))
	case Excluded:
		sc.note("exclude", "%s", sc.exclusionLabel(a.Exclusion))
	case ExclusionLifted:
		sc.note("exclude", "lifted: %s", sc.exclusionLabel(a.Exclusion))
	case TargetChanged:
		sc.note("target", "%d", a.To)
	case Heartbeat:
		text := ""
		for _, r := range a.Requests {
			text += fmt.Sprintf(" %d×%v%s", r.Count, r.Hosts, when(len(r.Racks) > 0, fmt.Sprint(r.Racks)))
		}
		sc.note("heartbeat", "%s", strings.TrimSpace(text+when(len(a.Blacklist) > 0, fmt.Sprint(" avoid ", a.Blacklist))))
	case ApplicationFailed:
		sc.note("job", "the application fails")
	case Rejected:
		sc.note("error", "%v", a.Err)
	}
}

func shorten(partitions []int) any {
	if len(partitions) > 8 {
		return fmt.Sprint(len(partitions), " tasks")
	}
	return partitions
}

func (sc *script) jobOutcome(err error) string {
	if abort, ok := errors.AsType[*AbortError](err); ok {
		return "aborts in " + abort.Name
	}
	switch {
	case errors.Is(err, ErrCancelled):
		return "is cancelled"
	case err != nil:
		return "fails"
	}
	return "succeeds"
}

func (sc *script) exclusionLabel(x Exclusion) string {
	where := x.Host
	if x.Executor != 0 {
		where = fmt.Sprint("e", x.Executor)
	}
	return where + " for " + map[Scope]string{
		TaskScope:        fmt.Sprintf("%s/%d", sc.stages[x.Stage], x.Partition),
		StageScope:       sc.stages[x.Stage],
		ApplicationScope: "the application",
		LaunchScope:      "launches",
	}[x.Scope]
}

// show prints the lines of the given kinds, and those that are always shown.
func (sc *script) show(kinds []string) string {
	var out strings.Builder
	for _, l := range sc.transcript {
		if slices.Contains(kinds, l.kind) || slices.Contains([]string{"query", "refused", "error"}, l.kind) {
			fmt.Fprintln(&out, strings.TrimSpace(fmt.Sprint(l.at.Seconds(), " ", l.kind, " ", l.text)))
		}
	}
	return out.String()
}
