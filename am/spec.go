package am

import (
	"strconv"

	"github.com/heddle-yarn/heddle/auxservice"
	"github.com/heddle-yarn/heddle/internal/plan"
	"github.com/heddle-yarn/heddle/scheduler"
)

// spec turns the scheduler's order into all that an executor needs to obey it.
func (m *master) spec(launch scheduler.Launch) plan.Spec {
	spec := plan.Spec{ID: launch.Attempt, Stage: launch.Stage, Partition: launch.Piece.Partition, Attempt: launch.Number, Work: m.work(launch), After: launch.After}
	if launch.Map {
		spec.Binding, spec.Target = m.lineage.shuffles[launch.Shuffle].binding, plan.ID(launch.Shuffle)
	} else {
		spec.Binding, spec.Target, spec.Action = m.lineage.datasets[launch.Dataset].binding, plan.ID(launch.Dataset), &m.jobs[launch.Job].action
	}
	spec.Splits, spec.Inputs, spec.Caches = map[plan.Part][]byte{}, map[plan.Part]plan.Input{}, map[plan.ID]bool{}

	for ds, index := range m.lineage.narrow(launch.Dataset, launch.Piece.Partition) {
		part := plan.Part{Of: plan.ID(ds.ID), Index: index}
		if ds.Splits != nil {
			spec.Splits[part] = ds.Splits[index]
		}
		if ds.Cached {
			spec.Caches[part.Of] = true
			m.offerStored(&spec, part)
		}
		for _, s := range ds.Shuffles {
			spec.Inputs[plan.Part{Of: plan.ID(s.ID), Index: index}] = m.input(s.ID, index, launch.Piece)
		}
	}
	return spec
}

func (m *master) input(shuffle scheduler.ShuffleID, reduce int, piece scheduler.Piece) plan.Input {
	outputs, ok := m.scheduler.Inputs(shuffle, reduce)
	if ok && piece.To != 0 && piece.Input == shuffle {
		outputs = outputs[piece.From:piece.To]
	}
	input := plan.Input{Missing: !ok}
	for _, o := range outputs {
		if o.Size > 0 {
			input.Blocks = append(input.Blocks, m.block(o, int(shuffle), reduce))
		}
	}
	return input
}

// block says where to fetch one reducer's part of an output.
func (m *master) block(o scheduler.MapOutput, shuffle, reduce int) auxservice.Block {
	return auxservice.Block{
		Addr: m.servers[o.Executor], Host: o.Host, Executor: strconv.Itoa(int(o.Executor)),
		Shuffle: shuffle, Map: int64(o.Map), Reduce: reduce, Size: o.Size,
	}
}

// offerStored tells a task where a shuffle service has a cached partition, if one does.
func (m *master) offerStored(spec *plan.Spec, part plan.Part) {
	stored, ok := m.scheduler.Stored(scheduler.DatasetID(part.Of), part.Index)
	if !ok {
		return
	}
	if spec.Stored == nil {
		spec.Stored = map[plan.Part]auxservice.Block{}
	}
	spec.Stored[part] = m.block(stored, int(part.Of), 0)
}
