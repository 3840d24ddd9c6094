package am

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-yarn/heddle/internal/journal"
	"github.com/heddle-yarn/heddle/internal/plan"
	"github.com/heddle-yarn/heddle/internal/protocol"
	"github.com/heddle-yarn/heddle/scheduler"
)

// A later attempt runs the driver function again, and each task that it comes to is looked
// up among those that have finished. A task is the same if its key and its basis are:
// nothing that decides its outcome has changed, and it read the same bytes from shuffles.

// finished holds the tasks of earlier attempts by key, the more trusted later.
type finished struct {
	tasks   map[journal.Key][]journal.Task
	removed map[int]int // by shuffle: the last attempt whose files are gone
}

// attemptIDs is how many task attempts each ApplicationMaster has ids for.
const attemptIDs = 1e12

func (f finished) filesRemain(t journal.Task) bool {
	return int(t.Attempt/attemptIDs) >= f.removed[t.Shuffle]
}

// identify gives keys to a dataset and its lineage, and restores the shuffles in it.
// It waits for the first job, since only then have the lineage's parcels come.
func (m *master) identify(ds *dataset) journal.Key {
	if ds.key != (journal.Key{}) {
		return ds.key
	}
	key := m.lineage.keys[ds.binding].ThenID(int(ds.ID)).Then(m.lineage.parcels[plan.ID(ds.ID)])
	for _, dep := range ds.Narrow {
		parent := m.identify(m.lineage.datasets[dep.Parent])
		key = key.Then(parent[:])
	}
	for _, s := range ds.Shuffles {
		parent := m.identify(m.lineage.datasets[s.Parent])
		key = key.Then(parent[:])
	}
	ds.key = key
	for _, s := range ds.Shuffles {
		m.restore(s, key.ThenID(int(s.ID)))
	}
	return key
}

// basis digests the shuffles that a task may read.
func (m *master) basis(id scheduler.DatasetID, partition int) (basis uint64) {
	for ds := range m.lineage.narrow(id, partition) {
		for _, s := range ds.Shuffles {
			basis = basis*0x9e3779b97f4a7c15 + m.scheduler.Digest(s.ID)
		}
	}
	return basis
}

// recall takes the tasks with a key whose input is unchanged, in the order of their pieces.
// Of several for one piece it takes the last that is preferred, or else the last.
func (m *master) recall(key journal.Key, id scheduler.DatasetID, preferred func(journal.Task) bool) []journal.Task {
	best := map[scheduler.Piece]journal.Task{}
	for _, t := range m.finished.tasks[key] {
		rival, contested := best[pieceOf(t)]
		if t.Basis == m.basis(id, t.Partition) && (!contested || preferred(t) || !preferred(rival)) {
			best[pieceOf(t)] = t
		}
	}
	delete(m.finished.tasks, key)
	return slices.SortedFunc(maps.Values(best), func(a, b journal.Task) int { return pieceOf(a).Compare(pieceOf(b)) })
}

func pieceOf(t journal.Task) scheduler.Piece {
	return scheduler.Piece{Partition: t.Partition, Input: scheduler.ShuffleID(t.Input), From: t.From, To: t.To}
}

func (m *master) restore(s scheduler.Shuffle, key journal.Key) {
	readable := func(t journal.Task) bool {
		_, served := m.servers[scheduler.ExecutorID(t.Executor)]
		return served && m.finished.filesRemain(t)
	}
	event := scheduler.OutputsRestored{Shuffle: s.ID}
	for _, t := range m.recall(key, s.Parent, readable) {
		out := scheduler.RestoredOutput{Piece: pieceOf(t), Attempt: scheduler.AttemptID(t.Attempt), Sizes: t.Sizes, Checksum: t.Checksum}
		if readable(t) {
			out.Executor = scheduler.ExecutorID(t.Executor)
			m.noteOutput(s.ID, out.Executor, out.Attempt)
		}
		event.Outputs = append(event.Outputs, out)
		m.accumulate(t.Accumulators)
	}
	if event.Outputs != nil {
		partitions := slices.CompactFunc(slices.Clone(event.Outputs), func(a, b scheduler.RestoredOutput) bool { return a.Partition == b.Partition })
		m.sayReused(len(partitions), m.lineage.datasets[s.Parent])
		m.step(event, nil)
	}
}

// deliverEarlier answers a job as far as it has been answered before, and returns those partitions.
func (m *master) deliverEarlier(s protocol.Submit, key journal.Key) (partitions []int) {
	tasks := m.recall(key, s.Dataset, func(journal.Task) bool { return true })
	var results journal.Key
	for _, t := range tasks {
		results = results.Then(t.Result)
	}
	if len(tasks) == 0 || !s.Reuse.Allows(results) {
		return nil
	}
	for _, t := range tasks {
		m.accumulate(t.Accumulators)
		m.toDriver(protocol.Result{Job: s.Job, Partition: t.Partition, Data: t.Result})
		partitions = append(partitions, t.Partition)
	}
	m.sayReused(len(tasks), m.lineage.datasets[s.Dataset])
	return partitions
}

func (m *master) sayReused(tasks int, ds *dataset) {
	text := fmt.Sprintf("%d of the %d tasks of %s finished in an earlier attempt", tasks, ds.Partitions, ds.Name)
	m.log.Info(text)
	m.inform(m.now(), text)
}

// work names a task for the journal, if there is one.
func (m *master) work(launch scheduler.Launch) journal.Work {
	if m.journal == nil {
		return journal.Work{}
	}
	p := launch.Piece
	w := journal.Work{Basis: m.basis(launch.Dataset, p.Partition), Partition: p.Partition, Input: int(p.Input), From: p.From, To: p.To}
	if launch.Map {
		w.Key = m.lineage.shuffles[launch.Shuffle].key.ThenID(int(launch.Shuffle))
	} else {
		w.Key = m.jobs[launch.Job].key
	}
	return w
}

// remember adds to the journal what an action settles.
func (m *master) remember(action scheduler.Action, report *plan.Report) {
	if m.journal == nil {
		return
	}
	switch a := action.(type) {
	case scheduler.AttemptEnded:
		if a.Outcome == scheduler.Succeeded && report.Shuffle != 0 {
			m.journal.AddTask(report.Record())
		}
	case scheduler.DeliverResult: // and not a twin's result, which the driver never saw
		m.journal.AddTask(report.Record())
	case scheduler.RemoveShuffle:
		m.journal.AddRemoval(int(a.Shuffle))
	case scheduler.ExecutorRemoved:
		m.journal.Hurry()
	}
}
