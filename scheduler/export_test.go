package scheduler

import "fmt"

// Leftovers describes what the scheduler still holds for work, or returns "".
// Once all jobs have ended and all datasets are forgotten, that is a leak.
func (s *Scheduler) Leftovers() string {
	counts := map[string]int{
		"datasets": len(s.datasets), "shuffles": len(s.shuffles), "jobs": len(s.jobs), "stages": len(s.stages),
		"attempts": len(s.attempts), "sets": len(s.sets), "pools": len(s.pools), "pending": s.pending, "copies": s.runningCopies,
		"retries": len(s.retries.entries), "stuck": len(s.stuck.entries),
	}
	for _, e := range s.executors[1:] {
		counts["blocks"] += len(e.blocks) + len(e.handOver.stored)
		counts["outputs"] += len(e.shuffles)
	}
	for _, n := range counts {
		if n != 0 {
			return fmt.Sprint(counts)
		}
	}
	return ""
}

// MapTasks returns how many outputs a shuffle has when it is complete.
func (s *Scheduler) MapTasks(id ShuffleID) int { return len(s.shuffles[id].outputs) }
