package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// dataset is a Dataset with its dependencies resolved.
type dataset struct {
	Dataset
	order   int        // of definition, so parents sort first
	parents []*dataset // parallel to Narrow
	reads   []*shuffle // parallel to Shuffles

	// These sum up the ancestors, so that walks over a long lineage stop early.
	staged    bool // every shuffle upstream has its stage
	afterWide bool // it or a narrow ancestor reads a shuffle
	placed    bool // it or a narrow ancestor may prefer some place

	nearestCache *dataset  // it or a narrow ancestor that is cached, or nil
	input        []float64 // see inputBytes
	fills        tally     // the attempts that first cached a partition

	stored    map[int]MapOutput // partitions that a shuffle service has (W3)
	copies    [][]*executor     // by partition, if Cached
	cached    int               // partitions with a copy, stored ones included
	staleUpTo AttemptID         // attempts up to this one read input that has since changed
	refs      int               // the caller's, and one for each job and dependent
	forgotten bool              // the caller's is gone
}

type block struct {
	dataset   *dataset
	partition int
}

func (ev DatasetDefined) apply(s *Scheduler) {
	if err := s.checkDataset(ev.Dataset); err != nil {
		s.reject(ev, "dataset %d (%s): %w", ev.Dataset.ID, ev.Dataset.Name, err)
		return
	}
	s.defined++
	d := &dataset{Dataset: ev.Dataset, order: s.defined, refs: 1}
	d.afterWide = len(d.Shuffles) > 0
	d.placed = d.Cached || d.afterWide || len(d.Hosts) > 0
	if d.Cached {
		d.nearestCache = d
	}
	for _, dep := range d.Narrow {
		parent := s.datasets[dep.Parent]
		parent.refs++
		d.parents = append(d.parents, parent)
		d.afterWide = d.afterWide || parent.afterWide
		d.placed = d.placed || parent.placed
		d.nearestCache = cmp.Or(d.nearestCache, parent.nearestCache)
		d.Indeterminate = d.Indeterminate || parent.Indeterminate
	}
	for _, dep := range d.Shuffles {
		sh := s.shuffles[dep.ID]
		if sh == nil {
			sh = newShuffle(dep.ID, s.datasets[dep.Parent], d.Partitions)
			sh.source.refs++
			s.shuffles[dep.ID] = sh
		}
		sh.refs++
		d.reads = append(d.reads, sh)
		d.Indeterminate = d.Indeterminate || sh.source.Indeterminate
	}
	s.datasets[d.ID] = d
}

func (s *Scheduler) checkDataset(d Dataset) error {
	switch {
	case s.datasets[d.ID] != nil:
		return errors.New("the id is taken")
	case d.Partitions < 0:
		return fmt.Errorf("it has %d partitions", d.Partitions)
	case len(d.Hosts) != 0 && len(d.Hosts) != d.Partitions:
		return fmt.Errorf("it has %d partitions but preferred hosts for %d", d.Partitions, len(d.Hosts))
	case len(d.Bytes) != 0 && len(d.Bytes) != d.Partitions:
		return fmt.Errorf("it has %d partitions but sizes for %d", d.Partitions, len(d.Bytes))
	}
	for _, dep := range d.Narrow {
		parent := s.datasets[dep.Parent]
		if parent == nil {
			return fmt.Errorf("parent %d is not defined", dep.Parent)
		}
		if !dep.fits(d.Partitions, parent.Partitions) {
			return fmt.Errorf("its dependency on %d does not pair its %d partitions with the parent's %d",
				dep.Parent, d.Partitions, parent.Partitions)
		}
	}
	for _, dep := range d.Shuffles {
		if s.datasets[dep.Parent] == nil {
			return fmt.Errorf("parent %d is not defined", dep.Parent)
		}
		if sh := s.shuffles[dep.ID]; sh != nil && (sh.source.ID != dep.Parent || sh.reducers != d.Partitions) {
			return fmt.Errorf("shuffle %d already splits dataset %d into %d partitions", dep.ID, sh.source.ID, sh.reducers)
		}
	}
	for _, id := range d.Divisible {
		reads := slices.ContainsFunc(d.Shuffles, func(dep Shuffle) bool { return dep.ID == id })
		inherits := len(d.Narrow) == 1 && d.Narrow[0].Kind == NarrowOneToOne && slices.Contains(s.datasets[d.Narrow[0].Parent].Divisible, id)
		if d.Cached || !reads && !inherits {
			return fmt.Errorf("its partitions cannot be divided by shuffle %d", id)
		}
	}
	return nil
}

func (n Narrow) fits(children, parents int) bool {
	switch n.Kind {
	case NarrowOneToOne:
		return children == parents
	case NarrowRange:
		return n.Count == parents && n.Start >= 0 && n.Start+n.Count <= children
	case NarrowGrouped:
		return len(n.Groups) == children && !slices.ContainsFunc(n.Groups, func(group []int) bool {
			return slices.ContainsFunc(group, func(p int) bool { return p < 0 || p >= parents })
		})
	}
	return false
}

// cutStages gives each new shuffle upstream of d a stage, parents first (D3).
func (s *Scheduler) cutStages(d *dataset) {
	if d.staged {
		return
	}
	d.staged = true
	for _, parent := range d.parents {
		s.cutStages(parent)
	}
	for _, sh := range d.reads {
		if sh.stage == nil {
			s.cutStages(sh.source)
			sh.stage = s.newStage(sh.source)
			sh.stage.writes = sh
		}
	}
}

// shufflesRead returns the shuffles that a task computing d reads, leaving out
// those behind a fully cached dataset (D4).
func (d *dataset) shufflesRead() []*shuffle {
	var found []*shuffle
	seen := map[*dataset]bool{}
	for stack := []*dataset{d}; len(stack) > 0; {
		d := pop(&stack)
		if seen[d] || !d.afterWide || d.cached == d.Partitions {
			continue
		}
		seen[d] = true
		found = append(found, d.reads...)
		stack = append(stack, d.parents...)
	}
	return found
}

func (ev DatasetsForgotten) apply(s *Scheduler) {
	for _, id := range ev.Datasets {
		if d := s.datasets[id]; d != nil && !d.forgotten {
			d.forgotten = true
			s.unref(d)
		}
	}
}

// unref drops a reference, and frees whatever only d kept alive.
func (s *Scheduler) unref(d *dataset) {
	if d.refs--; d.refs > 0 {
		return
	}
	delete(s.datasets, d.ID)
	s.unpersist(d, "nothing refers to it")
	for _, parent := range d.parents {
		s.unref(parent)
	}
	for _, sh := range d.reads {
		if sh.refs--; sh.refs == 0 {
			delete(s.shuffles, sh.id)
			s.removeShuffle(sh)
			s.unref(sh.source)
		}
	}
}
