package sim

import (
	"slices"
	"time"

	"github.com/heddle-yarn/heddle/scheduler"
)

const (
	taskOverhead = 5 * time.Millisecond
	// fetchPatience is how long a reducer retries a peer that does not answer.
	fetchPatience = 15 * time.Second
)

type attempt struct {
	scheduler.Task
	locality    scheduler.Locality
	speculative bool
	slot        int
	start, end  time.Duration
	planned     time.Duration // how long it takes if nothing stops it
	records     int64
	ended       bool
	outcome     scheduler.Outcome
	useful      bool
	next        *attempt          // to have its slot
	queued      *scheduler.Launch // until it has one
}

func (a *attempt) progress(now time.Duration) scheduler.Progress {
	share := min(1, float64(now-a.start)/float64(a.planned))
	return scheduler.Progress{Attempt: a.Attempt, Records: int64(share * float64(a.records))}
}

func (w *world) launch(l scheduler.Launch) {
	e := w.executors[l.Executor-1]
	a := &attempt{Task: l.Task, locality: l.Locality, speculative: l.Speculative, start: w.now}
	w.report.attempts = append(w.report.attempts, a)
	if l.After == 0 {
		a.slot = slices.Index(e.slots, nil)
		w.start(a, l)
		return
	}
	ahead := w.report.attempts[l.After-1]
	a.slot, a.queued, ahead.next = ahead.slot, &l, a
}

// start settles an attempt's fate, and reports it when it is due.
func (w *world) start(a *attempt, l scheduler.Launch) {
	e := w.executors[l.Executor-1]
	e.slots[a.slot], a.start, a.queued = a, w.now, nil
	c := w.compute(e, partition{l.Dataset, l.Piece.Partition})
	c.work = scale(c.work, w.share(l))
	a.records = c.work.Milliseconds()
	a.planned = taskOverhead + scale(c.work+c.reading, e.host.slowdown)
	failure := c.failure
	switch {
	case failure != nil && failure.Outcome == scheduler.FetchFailed:
		a.planned = fetchPatience
	case failure != nil:
		a.planned = taskOverhead
	case e.host.failRate > 0 && w.random.Float64() < e.host.failRate:
		failure = &scheduler.TaskFailed{Message: "injected fault on " + e.host.name}
		a.planned = taskOverhead + scale(a.planned, w.random.Float64())
	}

	w.send(0, scheduler.TaskStarted{Attempt: a.Attempt})
	w.after(a.planned, func() {
		switch {
		case a.ended || e.dead:
		case failure != nil:
			failure.Attempt = a.Attempt
			w.step(*failure)
		default:
			for _, b := range c.blocks {
				e.cached[partition{b.Dataset, b.Partition}] = true
			}
			w.step(scheduler.TaskSucceeded{Attempt: a.Attempt, Records: a.records, Blocks: c.blocks, Sizes: w.mapSizes(l)})
		}
	})
}

func (w *world) endAttempt(ended scheduler.AttemptEnded) {
	a := w.report.attempts[ended.Attempt-1]
	a.end, a.ended, a.outcome = w.now, true, ended.Outcome
	if a.queued != nil {
		a.start = w.now
		return
	}
	w.executors[a.Executor-1].slots[a.slot] = nil
	for next := a.next; next != nil; next = next.next {
		if !next.ended {
			w.start(next, *next.queued)
			break
		}
	}
}

// computation is what it takes to compute a partition on a given executor.
type computation struct {
	work, reading time.Duration
	blocks        []scheduler.BlockUpdate
	failure       *scheduler.TaskFailed
}

// compute follows the narrow lineage up to a cached partition or its start.
func (w *world) compute(e *executor, p partition) computation {
	var c computation
	for !e.cached[p] {
		d := w.datasets[p.dataset]
		if d.Cached && w.load(&c, e, p) {
			break
		}
		c.work += d.times[p.index]
		if len(d.Hosts) > 0 {
			c.reading += w.readTime(e.host, d.Hosts[p.index], d.sizes[p.index])
		}
		for _, dep := range d.Shuffles {
			if c.failure = w.fetch(dep.ID, p.index); c.failure != nil {
				return c
			}
		}
		if len(d.Narrow) == 0 {
			break
		}
		p.dataset = d.Narrow[0].Parent
	}
	return c
}

func (w *world) readTime(reader *host, replicas []string, size int64) time.Duration {
	blocks := float64(size) / (blockMiB << 20)
	switch {
	case slices.Contains(replicas, reader.name):
		return 0
	case slices.ContainsFunc(replicas, func(name string) bool { return w.hostByName[name].rack == reader.rack }):
		return scale(w.Cluster.RackRead, blocks)
	}
	return scale(w.Cluster.RemoteRead, blocks)
}

// fetch returns how reading a reducer's input fails, or nil.
func (w *world) fetch(shuffle scheduler.ShuffleID, reduce int) *scheduler.TaskFailed {
	inputs, ok := w.sched.Inputs(shuffle, reduce)
	if !ok {
		return &scheduler.TaskFailed{Outcome: scheduler.InputMissing, Shuffle: shuffle}
	}
	for _, in := range inputs {
		if e := w.executors[in.Executor-1]; e.wiped || e.dead && !w.cfg.ShuffleService {
			return &scheduler.TaskFailed{
				Outcome: scheduler.FetchFailed, Message: "no answer from " + in.Host,
				Shuffle: shuffle, Map: in.Map, Executor: in.Executor,
			}
		}
	}
	return nil
}
