package scheduler_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-yarn/heddle/conf"
	. "github.com/heddle-yarn/heddle/scheduler"
)

// A script drives a scheduler one command a line; testdata/README.md lists them.
type script struct {
	settings map[string]string
	racks    map[string]string
	pools    []Pool
	byCores  bool

	s   *Scheduler
	cfg Config
	now time.Duration

	datasets   []Dataset
	stages     map[StageID]string
	launches   []Launch // by attempt id, less one
	ended      map[AttemptID]bool
	jobs       int
	containers int
	started    map[ExecutorID]ContainerID
	storing    map[ExecutorID][]Block

	transcript []line
}

type line struct {
	at         time.Duration
	kind, text string
}

// runScript returns what the scheduler did. Overrides win over the script's own
// settings. A command that cannot be carried out leaves a line of kind "error".
func runScript(text string, overrides map[string]string) *script {
	sc := &script{
		settings: map[string]string{"spark.network.timeout": "1000d"},
		racks:    map[string]string{},
		stages:   map[StageID]string{},
		ended:    map[AttemptID]bool{},
		storing:  map[ExecutorID][]Block{},
		started:  map[ExecutorID]ContainerID{},
	}
	for text := range strings.Lines(text) {
		c := parseCommand(text)
		if c.name == "" || sc.configure(c) {
			continue
		}
		if sc.s == nil && !sc.start(overrides) {
			break
		}
		sc.run(c)
	}
	return sc
}

type command struct {
	name string
	args []string
	opts map[string]string
}

func parseCommand(text string) command {
	text, _, _ = strings.Cut(text, "//")
	c := command{opts: map[string]string{}}
	for i, word := range strings.Fields(text) {
		if key, value, ok := strings.Cut(word, "="); ok {
			c.opts[key] = value
		} else if i == 0 {
			c.name = word
		} else {
			c.args = append(c.args, word)
		}
	}
	return c
}

func (c command) list(option string) []string {
	return strings.FieldsFunc(c.opts[option], func(r rune) bool { return r == ',' })
}

func (c command) int(option string) int { return number(cmp.Or(c.opts[option], "0")) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(text string) int { return must(strconv.Atoi(text)) }

func executorID(text string) ExecutorID { return ExecutorID(number(strings.TrimPrefix(text, "e"))) }

// repeated expands "a*2" to a, a.
func repeated(items []string) []string {
	var all []string
	for _, item := range items {
		item, times, _ := strings.Cut(item, "*")
		all = append(all, slices.Repeat([]string{item}, number(cmp.Or(times, "1")))...)
	}
	return all
}

func fullKey(key string) string {
	if strings.HasPrefix(key, "heddle.") {
		return key
	}
	return "spark." + key
}

func (sc *script) configure(c command) bool {
	switch c.name {
	case "set":
		for key, value := range c.opts {
			sc.settings[fullKey(key)] = value
		}
	case "rack":
		for _, host := range c.args[1:] {
			sc.racks[host] = c.args[0]
		}
	case "pool":
		p := Pool{Name: c.args[0], MinShare: c.int("minShare"), MaxShare: c.int("maxShare"), Weight: max(1, c.int("weight"))}
		if slices.Contains(c.args, "fair") {
			p.Mode = Fair
		}
		sc.pools = append(sc.pools, p)
	case "count-cores":
		sc.byCores = true
	default:
		return false
	}
	return true
}

func (sc *script) start(overrides map[string]string) bool {
	if sc.settings["spark.executor.instances"] == "" && sc.settings["spark.dynamicAllocation.enabled"] == "" {
		sc.settings["spark.executor.instances"] = "20" // room for any that the script adds
	}
	maps.Copy(sc.settings, overrides)
	c, err := conf.FromMap(sc.settings)
	if err != nil {
		keys := regexp.MustCompile(`spark\.[\w.]+`).FindAllString(err.Error(), -1)
		sc.note("refused", "%s", strings.Join(slices.Compact(keys), " "))
		return false
	}
	sc.cfg = must(ConfigFrom(c))
	sc.cfg.Rack = func(host string) string { return sc.racks[host] }
	sc.cfg.Pools, sc.cfg.CountCores = sc.pools, sc.byCores
	sc.s = must(New(sc.cfg))
	return true
}

func (sc *script) note(kind, format string, args ...any) {
	sc.transcript = append(sc.transcript, line{sc.now, kind, fmt.Sprintf(format, args...)})
}

func (sc *script) step(ev Event) {
	for _, a := range sc.s.Step(sc.now, ev) {
		sc.record(a)
	}
}

// advance moves to an instant, stopping short of that instant's own Tick.
func (sc *script) advance(to time.Duration) {
	for {
		wake, ok := sc.s.NextWake()
		if !ok || wake >= to {
			sc.now = to
			return
		}
		sc.now = max(sc.now, wake)
		sc.step(Tick{})
	}
}

func (sc *script) run(c command) {
	switch c.name {
	case "at", "through":
		sc.advance(must(time.ParseDuration(c.args[0] + "s")))
		if c.name == "through" {
			sc.step(Tick{})
		}
	case "waits":
		l := sc.cfg.Locality
		sc.note("query", "waits %v %v %v, speculation every %v", l.ProcessWait, l.NodeWait, l.RackWait, sc.cfg.Speculation.Interval)
	default:
		if !sc.workCommand(c) && !sc.clusterCommand(c) && !sc.attemptCommand(c) {
			panic("unknown command " + c.name)
		}
	}
}

func (sc *script) dataset(name string) Dataset {
	return sc.datasets[slices.IndexFunc(sc.datasets, func(d Dataset) bool { return d.Name == name })]
}

func (sc *script) define(c command) {
	d := Dataset{
		ID: DatasetID(len(sc.datasets)), Name: c.args[0], Partitions: number(c.args[1]),
		Cached: slices.Contains(c.args, "cached"), Indeterminate: slices.Contains(c.args, "indeterminate"),
	}
	for _, hosts := range repeated(c.list("hosts")) {
		d.Hosts = append(d.Hosts, strings.FieldsFunc(hosts, func(r rune) bool { return r == '+' || r == '-' }))
	}
	for _, size := range repeated(c.list("mib")) {
		d.Bytes = append(d.Bytes, int64(number(size))<<20)
	}
	for _, name := range c.list("shuffle") {
		parent := sc.dataset(name).ID
		d.Shuffles = append(d.Shuffles, Shuffle{ID: ShuffleID(parent), Parent: parent})
	}
	for _, name := range c.list("divisible") {
		d.Divisible = append(d.Divisible, ShuffleID(sc.dataset(name).ID))
	}
	for _, name := range c.list("narrow") {
		d.Narrow = append(d.Narrow, OneToOne(sc.dataset(name).ID))
	}
	start := 0
	for _, name := range c.list("union") {
		parent := sc.dataset(name)
		d.Narrow = append(d.Narrow, Range(parent.ID, start, parent.Partitions))
		start += parent.Partitions
	}
	for _, name := range c.list("coalesce") {
		parent, groups := sc.dataset(name), make([][]int, d.Partitions)
		for p := range parent.Partitions {
			group := p * d.Partitions / parent.Partitions
			groups[group] = append(groups[group], p)
		}
		d.Narrow = append(d.Narrow, Grouped(parent.ID, groups))
	}
	sc.datasets = append(sc.datasets, d)
	sc.step(DatasetDefined{d})
}

func (sc *script) workCommand(c command) bool {
	switch c.name {
	case "dataset":
		sc.define(c)
	case "job":
		d := sc.dataset(c.args[0])
		job := JobSubmitted{Job: JobID(sc.jobs), Dataset: d.ID, Pool: c.opts["pool"], TaskSize: int64(c.int("size"))}
		if _, some := c.opts["partitions"]; !some {
			job.Partitions = upTo(d.Partitions)
		}
		for _, p := range c.list("partitions") {
			job.Partitions = append(job.Partitions, number(p))
		}
		sc.jobs++
		sc.step(job)
	case "cancel":
		sc.step(JobCancelled{Job: JobID(number(c.args[0]))})
	case "unpersist":
		sc.step(DatasetUnpersisted{sc.dataset(c.args[0]).ID})
	case "release":
		sc.step(ShuffleReleased{ShuffleID(sc.dataset(c.args[0]).ID)})
	case "forget":
		sc.step(DatasetsForgotten{[]DatasetID{sc.dataset(c.args[0]).ID}})
	case "inputs":
		inputs, ok := sc.s.Inputs(ShuffleID(sc.dataset(c.args[0]).ID), number(c.args[1]))
		sc.note("query", "inputs %v %v", inputs, ok)
	case "why":
		for _, st := range sc.s.Status().Stages {
			if st.Name == c.args[0] {
				sc.note("query", "%s/%s waits: %s", st.Name, c.args[1], sc.s.WhyPending(st.Stage, number(c.args[1])))
			}
		}
	default:
		return false
	}
	return true
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (sc *script) grant(hosts []string) {
	if sc.s.Status().Requested == 0 {
		sc.step(Tick{})
	}
	var granted ContainersGranted
	for _, host := range hosts {
		sc.containers++
		granted.Containers = append(granted.Containers, Container{ContainerID(fmt.Sprint("c", sc.containers)), host})
	}
	sc.step(granted)
}

func (sc *script) clusterCommand(c command) bool {
	switch c.name {
	case "executor":
		for _, host := range repeated(c.args) {
			sc.grant([]string{host})
			sc.step(ExecutorRegistered{ExecutorID(len(sc.started)), c.int("cores")})
		}
	case "grant":
		sc.grant(repeated(c.args))
	case "register":
		sc.step(ExecutorRegistered{Executor: executorID(c.args[0])})
	case "disconnect":
		sc.step(ExecutorDisconnected{executorID(c.args[0])})
	case "exit":
		sc.step(ContainerExited{Container: sc.started[executorID(c.args[0])], Status: number(c.args[1])})
	case "launch-fails":
		sc.step(LaunchFailed{Container: sc.started[executorID(c.args[0])]})
	case "preempt":
		sc.step(PreemptionNoticed{[]ContainerID{sc.started[executorID(c.args[0])]}})
	case "lose-node":
		sc.step(NodeLost{c.args[0]})
	case "decommission":
		sc.step(NodeDecommissioning{c.args[0]})
	case "recommission":
		sc.step(NodeUsable{c.args[0]})
	case "stored":
		answer := BlocksStored{Executor: executorID(c.args[0])}
		for _, b := range sc.storing[answer.Executor] {
			if !slices.Contains(c.args, "nothing") {
				answer.Blocks = append(answer.Blocks, StoredBlock{Block: b})
			}
		}
		sc.step(answer)
	case "nodes":
		sc.step(ClusterResized{number(c.args[0])})
	case "kept":
		sc.note("query", "%s stays: %s", c.args[0], sc.s.WhyKept(executorID(c.args[0])))
	case "status":
		status := sc.s.Status()
		text := fmt.Sprintf("target %d, requested %d", status.Target, status.Requested)
		for _, e := range status.Executors {
			text += fmt.Sprintf(", e%d has %d free", e.Executor, e.FreeCores)
		}
		sc.note("query", "%s", text)
	default:
		return false
	}
	return true
}

// find returns the attempts whose label starts with ref, at a word's end.
func (sc *script) find(ref string, endedToo bool) []Launch {
	var found []Launch
	for _, l := range sc.launches {
		rest, ok := strings.CutPrefix(sc.label(l.Task), ref)
		if ok && (rest == "" || rest[0] == '/' || rest[0] == '.') && (endedToo || !sc.ended[l.Attempt]) {
			found = append(found, l)
		}
	}
	if len(found) == 0 {
		sc.note("error", "no attempt matches %s", ref)
	}
	return found
}

func (sc *script) attemptCommand(c command) bool {
	endedToo := c.name == "commit" || c.name == "late"
	if c.name == "late" {
		c.name, c.args = c.args[0], c.args[1:]
	}
	var event func(Launch) Event
	switch c.name {
	case "ok":
		event = func(l Launch) Event { return sc.success(l, c) }
	case "fail", "killed", "fatal":
		outcome := map[string]Outcome{"fail": Threw, "killed": Killed, "fatal": Fatal}[c.name]
		event = func(l Launch) Event {
			return TaskFailed{Attempt: l.Attempt, Outcome: outcome, Message: cmp.Or(c.opts["message"], "boom")}
		}
	case "fetch-fails":
		event = func(l Launch) Event {
			failure := TaskFailed{Attempt: l.Attempt, Outcome: FetchFailed}
			for _, m := range sc.find(c.opts["from"], true) {
				failure.Shuffle, failure.Map, failure.Executor = m.Shuffle, m.Attempt, m.Executor
			}
			return failure
		}
	case "lacks":
		event = func(l Launch) Event {
			return TaskFailed{Attempt: l.Attempt, Outcome: InputMissing, Shuffle: ShuffleID(sc.dataset(c.opts["input"]).ID)}
		}
	case "commit":
		event = func(l Launch) Event { return CommitRequested{l.Attempt} }
	case "progress":
		event = func(l Launch) Event {
			return ExecutorHeartbeat{l.Executor, []Progress{{l.Attempt, int64(c.int("records"))}}}
		}
	default:
		return false
	}
	for _, ref := range c.args {
		for _, l := range sc.find(ref, endedToo) {
			sc.step(event(l))
		}
	}
	return true
}

func (sc *script) success(l Launch, c command) TaskSucceeded {
	ev := TaskSucceeded{
		Attempt: l.Attempt, Records: int64(c.int("records")), ResultSize: int64(c.int("size")),
		Sizes: slices.Repeat([]int64{int64(c.int("size"))}, l.Reducers), Checksum: uint64(c.int("checksum")),
	}
	for i, size := range repeated(c.list("mib")) {
		ev.Sizes[i] = int64(number(size)) << 20
	}
	for _, name := range c.list("cache") {
		ev.Blocks = append(ev.Blocks, BlockUpdate{Dataset: sc.dataset(name).ID, Partition: l.Partition, Unreadable: ExecutorID(c.int("unreadable"))})
	}
	for _, name := range c.list("evict") {
		ev.Blocks = append(ev.Blocks, BlockUpdate{Dataset: sc.dataset(name).ID, Partition: l.Partition, Dropped: true})
	}
	return ev
}
