package am

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-yarn/heddle/internal/plan"
	"github.com/heddle-yarn/heddle/internal/protocol"
	"github.com/heddle-yarn/heddle/scheduler"
)

const (
	progressInterval = 200 * time.Millisecond
	// shownFinished and shownStages bound a Progress message.
	shownFinished = 3
	shownStages   = 10
)

// progress tallies the application's work for its submitter.
type progress struct {
	running  map[scheduler.StageID]*stageProgress
	finished []protocol.Stage // the latest few, since the driver was last idle
	summary  protocol.Summary
	crash    crash
	culprit  culprit

	reporting bool // the next Progress is scheduled
	busy      bool // a job has started since the last one

	notices, warnings allowance
}

type stageProgress struct {
	name     string
	tasks    int
	started  time.Duration
	launches [scheduler.Any + 1]int // by locality
	history  stageHistory
}

func newProgress() *progress { return &progress{running: map[scheduler.StageID]*stageProgress{}} }

// observe logs every action, and tells the submitter of those that a user would want to see.
// report is that of the attempt whose end caused the action, if one did.
func (m *master) observe(now time.Duration, action scheduler.Action, report *plan.Report) {
	logAction(m.log, action)
	p := m.progress
	switch a := action.(type) {
	case scheduler.JobStarted:
		p.summary.Jobs++
		if p.busy = true; !p.reporting {
			p.reporting = true
			m.after(progressInterval, m.reportProgress)
		}
	case scheduler.StageStarted:
		if a.StageAttempt == 0 {
			p.summary.Stages++
		}
		p.running[a.Stage] = &stageProgress{name: a.Name, tasks: len(a.Partitions), started: now}
		m.inform(now, a.String())
	case scheduler.Launch:
		if stage := p.running[a.Stage]; stage != nil {
			stage.launches[a.Locality]++
			stage.history.dataset = a.Dataset
		}
	case scheduler.AttemptEnded:
		p.count(a, report)
	case scheduler.StageEnded:
		m.stageEnded(now, a)
	case scheduler.StartExecutor:
		p.summary.Executors++
	case scheduler.TargetChanged, scheduler.CopyQueued, scheduler.StoreBlocks, scheduler.PartitionCut:
		m.inform(now, a.String())
	case scheduler.ExecutorRemoved:
		if a.Failure || p.crash.isIn(a.Reason) {
			m.warn(now, a.String())
		} else {
			m.inform(now, a.String())
		}
	case scheduler.LogException:
		if a.Full {
			m.warn(now, a.String())
			m.log.Warn(a.Message, "detail", a.Detail)
		}
	case scheduler.Excluded, scheduler.OutputsLost, scheduler.StoppedWaiting:
		m.warn(now, a.String())
	}
}

func (p *progress) count(a scheduler.AttemptEnded, report *plan.Report) {
	switch a.Outcome {
	case scheduler.Succeeded:
		p.summary.Tasks++
		p.summary.InputBytes += report.Metrics.InputBytes
		p.summary.Shuffled += report.Metrics.ShuffleWrite
		p.summary.Spilled += report.Metrics.Spilled
	case scheduler.Killed, scheduler.CommitDenied:
	default:
		p.summary.FailedAttempts++
		if stage := p.running[a.Stage]; stage != nil && a.Counted {
			p.culprit = stage.history.failed(a)
		}
	}
}

func (m *master) stageEnded(now time.Duration, a scheduler.StageEnded) {
	p := m.progress
	stage := p.running[a.Stage]
	delete(p.running, a.Stage)
	if stage == nil || a.Failure != "" {
		return
	}
	elapsed := now - stage.started
	m.inform(now, fmt.Sprintf("stage %d finished in %v (%s)", a.Stage, elapsed.Round(time.Millisecond), stage.localities()))
	status := scheduler.StageStatus{Stage: a.Stage, Name: stage.name, Tasks: stage.tasks, Done: stage.tasks}
	p.finished = append(p.finished, protocol.Stage{StageStatus: status, Started: true, Elapsed: elapsed})
	p.finished = p.finished[max(0, len(p.finished)-shownFinished):]
}

func (s *stageProgress) localities() string {
	var counts []string
	for level, n := range s.launches {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", scheduler.Locality(level)))
		}
	}
	return strings.Join(counts, ", ")
}

// reportProgress schedules itself again until the driver has been idle for a whole interval.
func (m *master) reportProgress() {
	p, status := m.progress, m.scheduler.Status()
	if p.reporting = p.busy || len(status.Jobs) > 0; !p.reporting {
		p.finished = nil
		m.toSubmitter(protocol.Progress{})
		return
	}
	p.busy = false
	m.after(progressInterval, m.reportProgress)
	m.toSubmitter(p.snapshot(m.now(), status))
}

func (p *progress) snapshot(now time.Duration, status scheduler.Status) protocol.Progress {
	var running, queued []protocol.Stage
	for _, s := range status.Stages {
		if stage := p.running[s.Stage]; stage != nil {
			running = append(running, protocol.Stage{StageStatus: s, Started: true, Elapsed: now - stage.started})
		} else {
			queued = append(queued, protocol.Stage{StageStatus: s})
		}
	}
	stages := slices.Concat(running, p.finished, queued)
	snapshot := protocol.Progress{Stages: stages[:min(len(stages), shownStages)]}
	slices.SortStableFunc(snapshot.Stages, func(a, b protocol.Stage) int { return cmp.Compare(a.Stage, b.Stage) })
	return snapshot
}

func (m *master) inform(now time.Duration, text string) {
	if text, ok := m.progress.notices.admit(now, text); ok {
		m.toSubmitter(protocol.Notice{Routine: true, Text: text})
	}
}

func (m *master) warn(now time.Duration, text string) {
	line, _, _ := strings.Cut(text, "\n")
	if line, ok := m.progress.warnings.admit(now, line); ok {
		m.toSubmitter(protocol.Notice{Warning: true, Text: line})
	}
}

// complain tells of trouble that the application can run on with.
func (m *master) complain(what string, err error) {
	m.log.Warn(what, "error", err)
	m.toSubmitter(protocol.Notice{Warning: true, Text: fmt.Sprintf("%s: %v", what, err)})
}

const (
	noticeBurst    = 100
	noticeInterval = 2 * time.Second
)

// allowance lets a burst of lines through, and then one in each interval. The log has them all.
type allowance struct {
	paidUntil time.Duration // each line uses up an interval
	refused   int
}

func (a *allowance) admit(now time.Duration, text string) (string, bool) {
	if a.paidUntil-now > (noticeBurst-1)*noticeInterval {
		a.refused++
		return "", false
	}
	if a.refused > 0 {
		text += fmt.Sprintf(" [%d earlier lines left out]", a.refused)
	}
	a.paidUntil, a.refused = max(a.paidUntil, now)+noticeInterval, 0
	return text, true
}
