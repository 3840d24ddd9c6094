package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestPercent(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name                   string
		live, scanned, garbage uint64
	}{
		{"a small heap gets the least for its cores", 16, 16, 128},
		{"encoded records count little", 1600, 2, 200},
		{"some pointers", 1000, 50, 400},
		{"all pointers", 1000, 1000, 2000},
	} {
		got := uint64(percent(c.live*mib, c.scanned*mib, 2)) * c.live / 100
		if got > c.garbage || got < c.garbage-c.live/100 {
			t.Errorf("%s: %d MiB of garbage, want %d", c.name, got, c.garbage)
		}
	}
}

func TestPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	Pace(1)
	await := func(want func(percent uint64) bool) {
		gogc := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for metrics.Read(gogc); !want(gogc[0].Value.Uint64()); metrics.Read(gogc) {
			runtime.GC()
		}
	}
	records := make([]byte, 1<<30)
	await(func(percent uint64) bool { return percent < 20 })
	runtime.KeepAlive(records)
	await(func(percent uint64) bool { return percent > 200 })
}
