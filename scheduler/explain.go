package scheduler

import (
	"cmp"
	"fmt"
	"strings"
)

// WhyPending says why a task, or its speculative copy, is not running. It
// returns "" if the task is not waiting to run.
func (s *Scheduler) WhyPending(id StageID, partition int) string {
	st := s.stages[id]
	if st == nil || partition < 0 || st.piece(partition).Partition >= st.dataset.Partitions || st.produced(partition) {
		return ""
	}
	set := st.running()
	if set == nil {
		return s.whyStageWaits(st)
	}
	t := set.task(partition)
	if t == nil || t.queuedIn == nil {
		return ""
	}
	return cmp.Or(s.whyStageWaits(st), s.whyNoSlot(set, t), s.whyRefused(set, t))
}

func (s *Scheduler) whyStageWaits(st *stage) string {
	switch {
	case st.retry.listed():
		return fmt.Sprintf("a fetch failed; the stage is resubmitted in %v", brief(st.retry.at-s.now))
	case len(st.awaited) > 0:
		parent := st.awaited[len(st.awaited)-1]
		return fmt.Sprintf("it needs %s of stage %d (%s)", plural(parent.writes.missing, "more output"), parent.id, parent.dataset.Name)
	}
	return ""
}

func (s *Scheduler) whyNoSlot(set *taskSet, t *task) string {
	coming := fmt.Sprintf("%d starting, %d requested", s.inState[Starting], s.yarn.requested())
	switch have, need := s.gateCount(); {
	case !s.gateOpen:
		unit := "executor"
		if s.cfg.CountCores {
			unit = "core"
		}
		return fmt.Sprintf("%d of %s have registered; tasks start without the rest in %v",
			have, plural(need, unit), brief(s.cfg.MaxRegistrationWait-s.now))
	case s.live.size == 0:
		return "there is no executor yet (" + coming + ")"
	case s.unplaceable(set, t):
		return "failures have barred it from every executor (" + coming + ")"
	case s.free.size == 0:
		return "every slot is busy (" + coming + ")"
	}
	return ""
}

// whyRefused explains why t takes none of the slots that are free.
func (s *Scheduler) whyRefused(set *taskSet, t *task) string {
	d := set.delay // a copy, since asking must change nothing
	d.relax(&set.pending, &s.cfg.Locality, s.now)
	until := after(d.since, s.cfg.Locality.wait(d.level))
	if s.cfg.Tuned {
		d.level, until = s.reach(set, Any)
	}
	switch {
	case set.pool.full():
		return fmt.Sprintf("pool %s fills its maxShare of %s", set.pool.Name, plural(set.pool.MaxShare, "slot"))
	case d.level < Any && len(t.places) > 0:
		var names []string
		for _, p := range t.places {
			if p.level <= d.level {
				names = append(names, p.name)
			}
		}
		reason := fmt.Sprintf("its stage holds out for %v slots for %v more",
			d.level, brief(until-s.now))
		if len(names) > 0 {
			reason += "; it prefers " + strings.Join(names, ", ")
		}
		return reason
	case t.queuedIn == &set.copies:
		return "its copy needs a free slot on a host that has not tried it"
	case len(set.exclusions.barred) > 0:
		return "failures have barred it from the executors that are free"
	}
	return "it gets a free slot in the next round"
}

// WhyKept says why an executor has not been released. It returns "" if it has.
func (s *Scheduler) WhyKept(id ExecutorID) string {
	e := s.executor(id)
	if e == nil || e.state == removed {
		return ""
	}
	user, until := s.outputsInUse(e), s.idleDeadline(e)
	switch {
	case e.state == Starting:
		return "it has not registered yet"
	case e.state == Disconnected:
		return "it has disconnected, and the cluster manager has not yet said why"
	case len(e.running) > 0:
		return "it is running " + plural(len(e.running), "task")
	case e.handOver.storing != nil:
		return "it is handing its cached partitions to the shuffle service"
	case e.state == Live && !s.cfg.Allocation.Dynamic:
		return "dynamic allocation is off"
	case user != nil:
		return fmt.Sprintf("stage %d needs its map outputs, and there is no shuffle service", user.id)
	case until <= s.now:
		return "the target is " + plural(s.allocation.target, "executor")
	}
	reason := "it has been idle for only " + brief(s.now-e.idleSince).String()
	if len(e.blocks) > 0 {
		reason = "it holds " + plural(len(e.blocks), "cached partition")
	} else if s.servesOutputs(e) {
		reason = "it holds outputs of " + plural(len(e.shuffles), "shuffle") + ", and there is no shuffle service"
	}
	if until != Never {
		reason += fmt.Sprintf("; it may go in %v", brief(until-s.now))
	}
	return reason
}
