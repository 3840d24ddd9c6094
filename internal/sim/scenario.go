package sim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

// Scenario is the contents of a scenario file.
type Scenario struct {
	Seed      uint64
	Limit     time.Duration // of virtual time
	Settings  map[string]string
	Overrides map[string]string `yaml:"-"` // these win, however either spells a key
	Pools     []Pool
	Cluster   Cluster
	Datasets  []Dataset
	Jobs      []Job
	Faults    []Fault
}

// Pool is a FAIR pool, as in fairscheduler.xml.
type Pool struct {
	Name     string
	Fair     bool
	MinShare int `yaml:"minShare"`
	MaxShare int `yaml:"maxShare"`
	Weight   int
}

// Cluster is a number of equal hosts, named h1, h2 and so on.
type Cluster struct {
	Hosts   int
	Racks   int
	Cores   int           // on each host
	Startup time.Duration // from a container's grant to its executor's registration
	// The extra time to read 128 MiB from another host or rack.
	RackRead   time.Duration `yaml:"rackRead"`
	RemoteRead time.Duration `yaml:"remoteRead"`
}

// Dataset is one step of the work.
type Dataset struct {
	Name       string
	Partitions int
	From       string   // a narrow parent
	Shuffle    []string // wide parents
	Join       bool     // of the two in Shuffle, of which the first has all the skew
	Cache      bool

	Time   time.Duration // to compute one partition from its parents
	Size   float64       // of a partition's input, in MiB
	Jitter float64       // by what share Time varies either way, whatever the size
	Skew   Skew

	Replicas int      // hosts that store each partition
	Hosts    []string // to draw them from; all if empty
}

// Skew makes a share of the partitions larger by a factor.
type Skew struct{ Share, Factor float64 }

// Job computes a dataset, Repeat times in a row.
type Job struct {
	Dataset string
	At      *time.Duration // if nil, it follows the job listed before it
	Pause   time.Duration  // before each run that At does not start
	Repeat  int
	Pool    string
}

// Fault is something that goes wrong on a host.
type Fault struct {
	Kind   string
	Host   string
	At     time.Duration
	For    time.Duration // 0 means for ever
	Factor float64       // slow
	Rate   float64       // flaky
}

// blockMiB is the size of a partition unless a scenario gives another.
const blockMiB = 128

// Limits that keep a simulation within seconds and about a gigabyte.
const (
	maxHosts    = 20_000
	maxTasks    = 2_000_000
	maxBlocks   = 100_000_000
	maxReplicas = 10
	maxFactor   = 1000
	maxDuration = 30 * 24 * time.Hour
)

// Parse reads a scenario file and fills in its defaults.
func Parse(data []byte) (*Scenario, error) {
	sc := &Scenario{
		Seed: 1, Limit: 24 * time.Hour, Overrides: map[string]string{},
		Cluster: Cluster{Hosts: 4, Racks: 1, Cores: 8, Startup: time.Second},
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(sc); err != nil && !errors.Is(err, io.EOF) {
		return nil, reword(err)
	}
	if err := sc.check(); err != nil {
		return nil, err
	}
	return sc, nil
}

// problems collects what is wrong with a scenario.
type problems []error

func (p *problems) unless(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func within[T int | float64 | time.Duration](p *problems, owner, field string, value, least, most T) {
	p.unless(value >= least && value <= most, "%s: %s is %v; it must be from %v to %v", owner, field, value, least, most)
}

func (sc *Scenario) check() error {
	var p problems
	c := sc.Cluster
	within(&p, "scenario", "limit", sc.Limit, time.Second, maxDuration)
	within(&p, "cluster", "hosts", c.Hosts, 1, maxHosts)
	within(&p, "cluster", "racks", c.Racks, 1, max(c.Hosts, 1))
	within(&p, "cluster", "cores", c.Cores, 1, 1024)
	within(&p, "cluster", "startup", c.Startup, 0, time.Hour)
	within(&p, "cluster", "rackRead", c.RackRead, 0, time.Hour)
	within(&p, "cluster", "remoteRead", c.RemoteRead, 0, time.Hour)
	for i := range sc.Datasets {
		sc.checkDataset(&p, i)
	}
	p.unless(len(sc.Jobs) > 0, "the scenario has no jobs")
	for i, j := range sc.Jobs {
		owner := fmt.Sprint("job ", i+1)
		p.unless(sc.index(j.Dataset) >= 0, "%s: no dataset is named %q", owner, j.Dataset)
		within(&p, owner, "repeat", j.Repeat, 0, 100_000)
		within(&p, owner, "pause", j.Pause, 0, maxDuration)
		if j.At != nil {
			within(&p, owner, "at", *j.At, 0, maxDuration)
		}
	}
	for i, f := range sc.Faults {
		sc.checkFault(&p, fmt.Sprint("fault ", i+1), f)
	}
	if len(p) == 0 {
		sc.checkSize(&p)
	}
	return errors.Join(p...)
}

func (sc *Scenario) checkDataset(p *problems, i int) {
	d := &sc.Datasets[i]
	owner := fmt.Sprintf("dataset %q", d.Name)
	p.unless(d.Name != "" && sc.index(d.Name) == i, "dataset %d needs a name of its own", i+1)
	earlier := func(name string) bool {
		ok := sc.index(name) >= 0 && sc.index(name) < i
		p.unless(ok, "%s: its parent %q must be listed before it", owner, name)
		return ok
	}
	if d.From != "" && earlier(d.From) {
		inherited := sc.Datasets[sc.index(d.From)].Partitions
		p.unless(d.Partitions == 0 || d.Partitions == inherited, "%s: it must have the %d partitions of %q", owner, inherited, d.From)
		d.Partitions, d.Size = inherited, cmp.Or(d.Size, sc.Datasets[sc.index(d.From)].Size)
	}
	for _, name := range d.Shuffle {
		earlier(name)
	}
	p.unless(!d.Join || len(d.Shuffle) == 2 && d.From == "", "%s: a join must have two parents in shuffle, and none in from", owner)
	d.Size = cmp.Or(d.Size, blockMiB)
	within(p, owner, "partitions", d.Partitions, 1, maxTasks)
	within(p, owner, "time", d.Time, 0, 24*time.Hour)
	within(p, owner, "size", d.Size, 0, 1<<20)
	within(p, owner, "jitter", d.Jitter, 0, 1)
	within(p, owner, "skew share", d.Skew.Share, 0, 1)
	if d.Skew.Share > 0 {
		within(p, owner, "skew factor", d.Skew.Factor, 1, maxFactor)
	}
	available := sc.Cluster.Hosts
	if len(d.Hosts) > 0 {
		d.Hosts = slices.Compact(slices.Sorted(slices.Values(d.Hosts)))
		available, d.Replicas = len(d.Hosts), max(d.Replicas, 1)
	}
	within(p, owner, "replicas", d.Replicas, 0, min(available, maxReplicas))
	for _, host := range d.Hosts {
		sc.checkHost(p, owner, host)
	}
}

func (sc *Scenario) checkFault(p *problems, owner string, f Fault) {
	p.unless(faults[f.Kind] != nil, "%s: kind is %q; it must be one of %s", owner, f.Kind, faultKinds())
	sc.checkHost(p, owner, f.Host)
	within(p, owner, "at", f.At, 0, maxDuration)
	within(p, owner, "for", f.For, 0, maxDuration)
	switch f.Kind {
	case "slow":
		within(p, owner, "factor", f.Factor, 1, maxFactor)
	case "flaky":
		p.unless(f.Rate > 0 && f.Rate <= 1, "%s: rate is %v; it must be above 0 and at most 1", owner, f.Rate)
	}
}

func (sc *Scenario) checkHost(p *problems, owner, name string) {
	var n int
	_, err := fmt.Sscanf(name, "h%d", &n)
	p.unless(err == nil && name == hostName(n-1) && n >= 1 && n <= sc.Cluster.Hosts,
		"%s: no host is named %q; they are h1 to h%d", owner, name, sc.Cluster.Hosts)
}

func (sc *Scenario) checkSize(p *problems) {
	var partitions, results, blocks int
	for _, d := range sc.Datasets {
		partitions += d.Partitions
		for _, name := range d.Shuffle {
			blocks += d.Partitions * sc.Datasets[sc.index(name)].Partitions
		}
	}
	for _, j := range sc.Jobs {
		results += max(j.Repeat, 1) * sc.Datasets[sc.index(j.Dataset)].Partitions
	}
	within(p, "scenario", "the number of tasks", max(partitions, results), 0, maxTasks)
	within(p, "scenario", "the number of shuffle blocks", blocks, 0, maxBlocks)
}

// index returns the position of a named dataset, or -1.
func (sc *Scenario) index(name string) int {
	return slices.IndexFunc(sc.Datasets, func(d Dataset) bool { return d.Name == name })
}

func hostName(index int) string { return fmt.Sprint("h", index+1) }
