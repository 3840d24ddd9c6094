// Package heap suits Go's garbage collector to an executor.
//
// The collector lets garbage grow in proportion to the live heap, since it takes that
// to be the cost of a collection. But most of an executor's heap is encoded records,
// which hold no pointers and cost next to nothing. Left alone, a gigabyte of cache
// would be matched by garbage, and every page of that would have to be faulted in.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Pace makes the garbage that is allowed follow the cost of collecting it, for the rest
// of the process's life. It does nothing if the user has set GOGC.
func Pace(cores int) {
	if os.Getenv("GOGC") == "" {
		adjust(cores)
	}
}

// adjust runs again after each collection.
func adjust(cores int) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(percent(heap[0].Value.Uint64(), heap[1].Value.Uint64(), cores))
	runtime.AddCleanup(new(*byte), adjust, cores) // a pointer, as smaller objects share their memory
}

const (
	// garbagePerCore spreads the fixed cost of a collection.
	garbagePerCore = 64 << 20
	// leastHeap is the size that the runtime assumes for a smaller heap.
	leastHeap = 4 << 20
)

// percent returns the value of GOGC for a live heap of which scanned bytes can hold pointers.
func percent(live, scanned uint64, cores int) int {
	live = max(live, leastHeap)
	garbage := max(8*scanned, live/8) // the rest must still be swept
	garbage = min(garbage, 2*live)    // beyond this, page faults cost what fewer collections save
	garbage = max(garbage, uint64(cores)*garbagePerCore)
	return int(100 * garbage / live)
}
