package scheduler_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/heddle-yarn/heddle/conf"
	. "github.com/heddle-yarn/heddle/scheduler"
)

// chaos plays a hostile cluster against a scheduler, with settings, lineage and
// faults drawn from one seed. Its checker judges the scheduler's actions.
type chaos struct {
	*rand.Rand
	checker
	s   *Scheduler
	now time.Duration

	queue      []happening // by time
	hosts      []string
	badHost    string
	containers int
	random     map[ShuffleID]bool // those whose maps write something new each time
	outputs    map[AttemptID]provenance
	pieces     map[AttemptID]Piece
	cache      map[cacheKey]provenance

	hasty  bool         // many tasks, of a few milliseconds
	stored []provenance // by the id that each was stored under
	loaded int
}

type happening struct {
	at time.Duration
	do func()
}

type cacheKey struct {
	executor  ExecutorID
	dataset   DatasetID
	partition int
}

// Faults stop at this time, so that every job can end.
const faultsUntil = 30 * time.Second

func oneOf[T any](c *chaos, items ...T) T { return items[c.IntN(len(items))] }

func (c *chaos) chance(p float64) bool { return c.Float64() < p }

func (c *chaos) fault(p float64) bool { return c.now < faultsUntil && c.chance(p) }

// within schedules do at a random time no more than limit from now.
func (c *chaos) within(limit time.Duration, do func()) {
	at := c.now + time.Duration(c.Int64N(int64(limit/time.Millisecond)+1))*time.Millisecond
	i, _ := slices.BinarySearchFunc(c.queue, at+1, func(h happening, t time.Duration) int { return cmp.Compare(h.at, t) })
	c.queue = slices.Insert(c.queue, i, happening{at, do})
}

var baseConfig = must(ConfigFrom(must(conf.FromMap(nil))))

func newChaos(seed uint64, tuned bool) *chaos {
	c := &chaos{
		Rand: rand.New(rand.NewPCG(seed, 0)), random: map[ShuffleID]bool{},
		outputs: map[AttemptID]provenance{}, pieces: map[AttemptID]Piece{}, cache: map[cacheKey]provenance{},
	}
	for i := range 2 + c.IntN(4) {
		c.hosts = append(c.hosts, fmt.Sprint("h", i))
	}
	c.badHost = oneOf(c, "", "h0")
	c.checker = newChecker(c.drawConfig())
	if tuned {
		c.tune()
	}
	c.s = must(New(c.cfg))
	if tuned && c.chance(0.5) {
		c.step(ClusterResized{len(c.hosts)})
	}
	for range 2 + c.IntN(7) {
		c.define()
	}
	for id := range JobID(1 + c.IntN(4)) {
		c.unended++
		c.within(15*time.Second, func() { c.submit(id) })
	}
	for range c.IntN(6) {
		c.within(faultsUntil, c.disturb)
	}
	return c
}

func (c *chaos) drawConfig() Config {
	cfg := baseConfig
	cfg.Rack = func(host string) string { return fmt.Sprint("r", host[1]%2) }
	cfg.Executors, cfg.ExecutorCores = 1+c.IntN(5), 1+c.IntN(4)
	cfg.TaskCPUs = min(cfg.ExecutorCores, oneOf(c, 1, 1, 2))
	cfg.Mode, cfg.Pools = oneOf(c, FIFO, Fair), []Pool{{Name: "a", Mode: Fair, MinShare: 2, Weight: 2}}
	cfg.MinRegisteredRatio, cfg.ExecutorTimeout = oneOf(c, 0, 0.5, 1), Never
	cfg.ShuffleService, cfg.UnregisterOutputOnHost = c.chance(0.5), c.chance(0.5)
	cfg.Locality.NodeWait, cfg.Locality.LegacyReset = oneOf(c, 0, 3*time.Second), c.chance(0.2)
	cfg.Speculation.Enabled, cfg.Speculation.Quantile = c.chance(0.4), 0.3
	cfg.Speculation.Interval, cfg.Speculation.DurationThreshold = time.Second/2, oneOf(c, Never, time.Second)
	x := &cfg.Exclusion
	x.TaskAndStage, x.Application, x.OnFetchFailure, x.KillExecutors = c.chance(0.4), c.chance(0.4), c.chance(0.3), c.chance(0.3)
	x.Timeout, x.UnschedulableTimeout = oneOf(c, 3*time.Second, 40*time.Second), 10*time.Second
	if al := &cfg.Allocation; c.chance(0.5) {
		al.Dynamic, al.Min, al.Max = true, c.IntN(cfg.Executors+1), cfg.Executors+c.IntN(4)
		al.Ratio, al.IdleTimeout = oneOf(c, 0, 0.5, 1), oneOf(c, time.Second, time.Minute)
		al.CachedIdleTimeout, al.ShuffleTimeout = oneOf(c, Never, time.Second), oneOf(c, Never, time.Second)
	}
	cfg.YARN.MaxExecutorFailures, cfg.YARN.LaunchExclusion = oneOf(c, 3, 100, 100), c.chance(0.3)
	return cfg
}

// tune makes the conditions in which the tuned rules act more common.
func (c *chaos) tune() {
	c.cfg.Tuned, c.cfg.Allocation.LearnIdleTimeout, c.hasty = true, c.chance(0.5), c.chance(0.15)
	c.cfg.Pools[0].MaxShare, c.cfg.SkewThreshold = oneOf(c, 0, 2), 1000
}

func (c *chaos) define() {
	id := DatasetID(len(c.datasets))
	d := Dataset{ID: id, Partitions: 1 + c.IntN(5), Cached: c.chance(0.25), Indeterminate: c.chance(0.03)}
	if c.hasty {
		d.Partitions *= 6
	}
	parent := func() Dataset { return c.datasets[max(0, int(id)-1-c.IntN(2))] }
	wide := func() {
		shuffle := ShuffleID(len(c.random))
		c.random[shuffle] = c.chance(0.3)
		d.Shuffles = append(d.Shuffles, Shuffle{ID: shuffle, Parent: parent().ID})
	}
	switch kind := c.IntN(8); {
	case id == 0 || kind == 0:
		for range d.Partitions {
			d.Hosts = append(d.Hosts, oneOf(c, nil, []string{oneOf(c, c.hosts...)}, c.hosts[:2]))
			if c.cfg.Tuned {
				d.Bytes = append(d.Bytes, oneOf[int64](c, 0, 1000, 1000, 1<<27))
			}
		}
	case kind <= 2:
		p := parent()
		d.Partitions, d.Narrow = p.Partitions, []Narrow{OneToOne(p.ID)}
		if kind == 2 {
			wide()
		}
	case kind == 3:
		a, b := parent(), parent()
		d.Partitions = a.Partitions + b.Partitions
		d.Narrow = []Narrow{Range(a.ID, 0, a.Partitions), Range(b.ID, a.Partitions, b.Partitions)}
	case kind == 4:
		p := parent()
		d.Partitions, d.Narrow = 1, []Narrow{Grouped(p.ID, [][]int{upTo(p.Partitions)})}
	default:
		for range 1 + c.IntN(2) {
			wide()
		}
		if !d.Cached {
			d.Divisible = []ShuffleID{d.Shuffles[0].ID}
		}
	}
	c.datasets = append(c.datasets, d)
	c.step(DatasetDefined{d})
}

func (c *chaos) submit(id JobID) {
	d := c.datasets[max(0, len(c.datasets)-1-c.IntN(3))]
	partitions := c.Perm(d.Partitions)[:oneOf(c, d.Partitions, d.Partitions, c.IntN(d.Partitions+1))]
	c.expectJob(id, partitions)
	c.step(JobSubmitted{Job: id, Dataset: d.ID, Partitions: partitions, Pool: oneOf(c, "", "a", "b")})
}

func (c *chaos) disturb() {
	host, victim := oneOf(c, c.hosts...), ExecutorID(1+c.IntN(len(c.executors)+1))
	container := c.executors[victim].container
	switch c.IntN(9) {
	case 0:
		c.step(NodeLost{host})
	case 1:
		c.step(NodeDecommissioning{host})
		c.within(5*time.Second, func() { c.step(NodeUsable{host}) })
	case 2:
		c.step(PreemptionNoticed{[]ContainerID{container}})
	case 3:
		c.step(JobCancelled{Job: JobID(c.IntN(4))})
	case 4:
		c.step(DatasetUnpersisted{DatasetID(c.IntN(len(c.datasets)))})
	case 5:
		c.step(ShuffleReleased{ShuffleID(c.IntN(len(c.random) + 1))})
	default:
		c.expectNoLaunches(victim)
		c.step(ExecutorDisconnected{victim})
		c.within(2*time.Second, func() { c.step(ContainerExited{Container: container, Status: oneOf(c, 1, -102, -104)}) })
	}
}

// run plays until every job and attempt has ended, then forgets the lineage.
func (c *chaos) run() {
	for c.unended > 0 || len(c.running) > 0 {
		wake, ok := c.s.NextWake()
		switch {
		case len(c.queue) > 0 && (!ok || c.queue[0].at <= wake):
			next := c.queue[0]
			c.queue, c.now = c.queue[1:], next.at
			next.do()
		case ok && wake < time.Hour:
			c.now = max(c.now, wake)
			c.step(Tick{})
		default:
			failf("a job never ends: %+v", c.s.Status())
		}
	}
	for _, d := range c.datasets {
		c.step(DatasetsForgotten{[]DatasetID{d.ID}})
	}
	if left := c.s.Leftovers(); left != "" {
		failf("left behind: %s", left)
	}
}

func (c *chaos) step(ev Event) {
	for _, action := range c.s.Step(c.now, ev) {
		c.check(c.now, action)
		switch a := action.(type) {
		case Heartbeat:
			c.grant(a)
		case StartExecutor:
			c.boot(a)
		case Launch:
			c.within(10*time.Millisecond, func() { c.startTask(a) })
		case KillTask:
			c.within(time.Second, func() { c.step(TaskFailed{Attempt: a.Attempt, Outcome: Killed}) })
		case StoreBlocks:
			c.store(a)
		case DropBlocks:
			maps.DeleteFunc(c.cache, func(k cacheKey, _ provenance) bool { return k.dataset == a.Dataset })
		}
	}
}

// store writes blocks as they are now, and answers later.
func (c *chaos) store(order StoreBlocks) {
	answer := BlocksStored{Executor: order.Executor}
	for _, b := range order.Blocks {
		if data, ok := c.cache[cacheKey{order.Executor, b.Dataset, b.Partition}]; ok && !c.fault(0.05) {
			answer.Blocks = append(answer.Blocks, StoredBlock{Block: b, Map: AttemptID(len(c.stored))})
			c.stored = append(c.stored, data)
		}
	}
	c.within(2*time.Second, func() { c.step(answer) })
}

func (c *chaos) grant(beat Heartbeat) {
	var granted ContainersGranted
	for _, r := range beat.Requests {
		for range c.IntN(r.Count + 2) {
			c.containers++
			host := oneOf(c, append(slices.Clone(r.Hosts), c.hosts...)...)
			granted.Containers = append(granted.Containers, Container{ContainerID(fmt.Sprint("c", c.containers)), host})
		}
	}
	if len(granted.Containers) > 0 {
		c.within(100*time.Millisecond, func() { c.step(granted) })
	}
}

func (c *chaos) boot(a StartExecutor) {
	c.within(2*time.Second, func() {
		if c.fault(0.05) {
			c.step(LaunchFailed{Container: a.Container.ID})
		} else if c.executors[a.Executor].usable {
			c.step(ExecutorRegistered{Executor: a.Executor})
		}
	})
}

// startTask reads a task's input now, and reports on it some time later.
func (c *chaos) startTask(l Launch) {
	c.step(TaskStarted{l.Attempt})
	r := reading{chaos: c, on: l.Executor, piece: l.Piece, computed: map[cacheKey]provenance{}}
	source := r.read(l.Dataset, l.Piece.Partition)
	takes, commit := oneOf(c, time.Second, time.Second, time.Second, 8*time.Second), 100*time.Millisecond
	if c.hasty && c.chance(0.99) {
		takes, commit = time.Millisecond, 0
	}
	c.within(takes, func() {
		if _, ok := c.running[l.Attempt]; !ok && !c.chance(0.1) { // a few reports come late
			return
		}
		if r.failure == nil && (c.fault(0.04) || l.Host == c.badHost && c.fault(0.5)) {
			r.failure = &TaskFailed{Outcome: oneOf(c, Threw, Threw, ResultLost)}
		}
		if r.failure == nil && !l.Map {
			if c.step(CommitRequested{l.Attempt}); c.committers[taskKey{l.Stage, l.Partition}] != l.Attempt {
				r.failure = &TaskFailed{Outcome: CommitDenied}
			}
		}
		if r.failure != nil {
			r.failure.Attempt = l.Attempt
			c.step(*r.failure)
			return
		}
		c.within(commit, func() { c.succeed(l, source, r) })
	})
}

func (c *chaos) succeed(l Launch, source provenance, r reading) {
	if _, ok := c.running[l.Attempt]; !ok {
		c.step(TaskSucceeded{Attempt: l.Attempt})
		return
	}
	ev := TaskSucceeded{Attempt: l.Attempt, Sizes: slices.Repeat([]int64{c.Int64N(1000)}, l.Reducers), Blocks: r.unreadable}
	for _, key := range r.order {
		c.cache[key] = r.computed[key]
		ev.Blocks = append(ev.Blocks, BlockUpdate{Dataset: key.dataset, Partition: key.partition})
	}
	if l.Map {
		if c.cfg.Tuned && l.Shuffle%3 != 2 {
			ev.Sizes[0] *= 20
		}
		for _, version := range source {
			ev.Checksum += version
		}
		if c.random[l.Shuffle] {
			ev.Checksum = c.Uint64()
		}
		source[outputKey{l.Shuffle, l.Partition}] = ev.Checksum
		c.outputs[l.Attempt], c.pieces[l.Attempt] = source, l.Piece
	}
	c.results[l.Attempt] = source
	c.step(ev)
}

// reading walks a task's lineage as an executor would.
type reading struct {
	*chaos
	on         ExecutorID
	piece      Piece
	failure    *TaskFailed
	computed   map[cacheKey]provenance
	order      []cacheKey
	unreadable []BlockUpdate
}

func (r *reading) read(id DatasetID, partition int) provenance {
	d, key, source := r.datasets[id], cacheKey{r.on, id, partition}, provenance{}
	if cached, ok := r.cache[key]; ok {
		return maps.Clone(cached)
	}
	if at, ok := r.s.Stored(id, partition); ok && r.fault(0.1) {
		r.unreadable = append(r.unreadable, BlockUpdate{Dataset: id, Partition: partition, Dropped: true, Unreadable: at.Executor})
	} else if ok {
		r.loaded++
		r.computed[key], r.order = r.stored[at.Map], append(r.order, key)
		return maps.Clone(r.stored[at.Map])
	}
	for _, dep := range d.Narrow {
		for parent := range dep.Parents(partition) {
			maps.Copy(source, r.read(dep.Parent, parent))
		}
	}
	for _, dep := range d.Shuffles {
		inputs, ok := r.s.Inputs(dep.ID, partition)
		if !ok {
			r.failure = cmp.Or(r.failure, &TaskFailed{Outcome: InputMissing, Shuffle: dep.ID})
		} else {
			r.checkWhole(dep, inputs)
		}
		if ok && r.piece.To != 0 && r.piece.Input == dep.ID {
			inputs = inputs[r.piece.From:r.piece.To]
		}
		for _, in := range inputs {
			maps.Copy(source, r.outputs[in.Map])
			if r.fault(0.01) {
				r.failure = cmp.Or(r.failure, &TaskFailed{Outcome: FetchFailed, Shuffle: dep.ID, Map: in.Map, Executor: in.Executor})
			}
		}
	}
	if d.Cached {
		r.computed[key] = maps.Clone(source)
		r.order = append(r.order, key)
	}
	return source
}

// checkWhole wants a shuffle's inputs to cover its parent once, in order.
func (c *chaos) checkWhole(dep Shuffle, inputs []MapOutput) {
	var next Piece
	for _, in := range inputs {
		p := c.pieces[in.Map]
		if p.Partition != next.Partition || p.From != next.From {
			failf("shuffle %d gives %+v where %+v is due", dep.ID, p, next)
		}
		if next.From = p.To; p.To == 0 || p.To == c.s.MapTasks(p.Input) {
			next = Piece{Partition: p.Partition + 1}
		}
	}
	if next != (Piece{Partition: c.datasets[dep.Parent].Partitions}) {
		failf("shuffle %d ends before %+v", dep.ID, next)
	}
}
