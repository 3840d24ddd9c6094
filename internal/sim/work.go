package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/heddle-yarn/heddle/scheduler"
)

// dataset is a Dataset with its random draws made.
type dataset struct {
	scheduler.Dataset
	times []time.Duration // by partition
	sizes []int64         // likewise, in bytes
	right int64           // of each partition's bytes, those from the second parent of a join
}

type partition struct {
	dataset scheduler.DatasetID
	index   int
}

func (w *world) defineDatasets() {
	allHosts := make([]string, len(w.hosts))
	for i, h := range w.hosts {
		allHosts[i] = h.name
	}
	for i, spec := range w.Datasets {
		d := &dataset{Dataset: scheduler.Dataset{
			ID: scheduler.DatasetID(i), Name: spec.Name, Partitions: spec.Partitions, Cached: spec.Cache,
		}}
		if spec.From != "" {
			d.Narrow = append(d.Narrow, scheduler.OneToOne(scheduler.DatasetID(w.index(spec.From))))
		}
		for _, name := range spec.Shuffle {
			d.Shuffles = append(d.Shuffles, scheduler.Shuffle{ID: scheduler.ShuffleID(len(w.readers)), Parent: scheduler.DatasetID(w.index(name))})
			w.readers = append(w.readers, d)
		}
		if spec.Join {
			d.right = int64(spec.Size * (1 << 20) / 2)
			if !d.Cached {
				d.Divisible = []scheduler.ShuffleID{d.Shuffles[0].ID}
			}
		}
		if len(spec.Hosts) == 0 {
			spec.Hosts = allHosts
		}
		d.draw(spec, rand.New(rand.NewPCG(w.Seed, uint64(i+1))))
		if len(d.Narrow)+len(d.Shuffles) == 0 {
			d.Bytes = d.sizes
		}
		w.datasets = append(w.datasets, d)
		w.step(scheduler.DatasetDefined{Dataset: d.Dataset})
	}
}

// draw chooses each partition's size and the hosts that store it.
func (d *dataset) draw(spec Dataset, random *rand.Rand) {
	hosts := slices.Clone(spec.Hosts)
	for range spec.Partitions {
		noise, factor := 1+spec.Jitter*(2*random.Float64()-1), 1.0
		if random.Float64() < spec.Skew.Share {
			factor = spec.Skew.Factor
		}
		d.times = append(d.times, scale(spec.Time, noise*factor))
		d.sizes = append(d.sizes, int64(spec.Size*factor*(1<<20)))
		for i := range spec.Replicas {
			j := i + random.IntN(len(hosts)-i)
			hosts[i], hosts[j] = hosts[j], hosts[i]
		}
		if spec.Replicas > 0 {
			d.Hosts = append(d.Hosts, slices.Clone(hosts[:spec.Replicas]))
		}
	}
}

// mapSizes returns what a map task writes: an even share of each reducer's input.
func (w *world) mapSizes(l scheduler.Launch) []int64 {
	if !l.Map {
		return nil
	}
	reader := w.readers[l.Shuffle]
	share := w.share(l) / float64(w.datasets[l.Dataset].Partitions)
	sizes := make([]int64, l.Reducers)
	for i := range sizes {
		sizes[i] = max(1, int64(share*float64(reader.bytesFrom(l.Shuffle, i))))
	}
	return sizes
}

// bytesFrom returns how much of a partition's input comes through one shuffle.
func (d *dataset) bytesFrom(shuffle scheduler.ShuffleID, partition int) int64 {
	switch {
	case d.right == 0:
		return d.sizes[partition] / int64(len(d.Shuffles))
	case shuffle == d.Shuffles[0].ID:
		return d.sizes[partition] - d.right
	}
	return d.right
}

// share returns how much of its partition's input a task reads.
func (w *world) share(l scheduler.Launch) float64 {
	if l.Piece.To == 0 {
		return 1
	}
	d := w.datasets[l.Dataset]
	left := float64(l.Piece.To-l.Piece.From) / float64(w.datasets[d.Shuffles[0].Parent].Partitions)
	right := float64(d.right) / float64(d.sizes[l.Piece.Partition])
	return right + (1-right)*min(1, left)
}

// scale rounds to milliseconds, and stops beyond any scenario's limit.
func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(min(float64(d)*factor, float64(2*maxDuration))).Round(time.Millisecond)
}

// run is one submission of a Job.
type run struct{ job, repeat int }

func (w *world) planJobs() {
	for i, j := range w.Jobs {
		w.unended += max(j.Repeat, 1)
		if j.At != nil {
			w.submit(*j.At, run{job: i})
		} else if i == 0 {
			w.submit(j.Pause, run{})
		}
	}
}

func (w *world) submit(delay time.Duration, r run) {
	w.after(delay, func() {
		j := w.Jobs[r.job]
		d := w.datasets[w.index(j.Dataset)]
		partitions := make([]int, d.Partitions)
		for i := range partitions {
			partitions[i] = i
		}
		id := scheduler.JobID(len(w.runs))
		w.runs = append(w.runs, r)
		w.report.Jobs = append(w.report.Jobs, JobReport{Dataset: d.Name, Pool: j.Pool, Submitted: w.now.Seconds()})
		w.step(scheduler.JobSubmitted{Job: id, Name: d.Name, Dataset: d.ID, Partitions: partitions, Pool: j.Pool})
	})
}

func (w *world) endJob(a scheduler.JobEnded) {
	w.unended--
	report := &w.report.Jobs[a.Job]
	report.Seconds = rounded(w.now.Seconds() - report.Submitted)
	if a.Err != nil {
		report.Error = a.Err.Error()
	}
	switch r := w.runs[a.Job]; {
	case r.repeat+1 < w.Jobs[r.job].Repeat:
		w.submit(w.Jobs[r.job].Pause, run{r.job, r.repeat + 1})
	case r.job+1 < len(w.Jobs) && w.Jobs[r.job+1].At == nil:
		w.submit(w.Jobs[r.job+1].Pause, run{job: r.job + 1})
	}
}
