package wide

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/heddle-yarn/heddle"
	"github.com/heddle-yarn/heddle/conf"
	"github.com/heddle-yarn/heddle/heddletest"
	"github.com/heddle-yarn/heddle/internal/heap"
)

var (
	recordCounts = flag.String("records", "1e6", "the sizes of input to try, separated by commas")
	memories     = flag.String("memory", "1g", "the executor memories to try, separated by commas")
)

// A trial is a benchmark at one size of input and of memory.
type trial struct {
	*testing.B
	driver  *heddle.Driver
	records int
}

// A workload prepares its input, and returns the part to be timed.
type workload func(t trial) (timed func())

func run(b *testing.B, name string, w workload) {
	for count := range strings.SplitSeq(*recordCounts, ",") {
		for memory := range strings.SplitSeq(*memories, ",") {
			b.Run(fmt.Sprintf("%s/records=%s/memory=%s", name, count, memory), func(b *testing.B) {
				t := trial{B: b, driver: heddletest.Driver(b, "spark.executor.memory="+memory)}
				records, err := strconv.ParseFloat(count, 64)
				t.must(err)
				t.records = int(records)
				// The collector is set as in an executor's own process.
				pace()
				debug.SetMemoryLimit(conf.ExecutorMemory.Get(t.driver.Conf()))
				t.measure(w(t))
			})
		}
	}
}

// measure adds processor time, which depends less than ns/op on what else is running, and peak memory.
func (t trial) measure(timed func()) {
	const resetPeak = "5"
	debug.FreeOSMemory()
	t.must(os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0))
	before := t.cpuNanoseconds()
	for t.Loop() {
		timed()
	}
	t.ReportMetric(float64(t.cpuNanoseconds()-before)/float64(t.N*t.records), "cpu-ns/record")

	status, err := os.ReadFile("/proc/self/status")
	t.must(err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	t.must(err)
	t.ReportMetric(kib/1024, "peak-MiB")
}

func (t trial) cpuNanoseconds() int64 {
	var usage syscall.Rusage
	t.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func (t trial) must(err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

var pace = sync.OnceFunc(func() { heap.Pace(2) })

var plans int

// bind makes a plan of build, which may capture variables since the executor is in this process.
func bind[T any](t trial, build func(p *heddle.Plan) heddle.Dataset[T]) heddle.Ref[T] {
	plans++
	return heddle.Define(strconv.Itoa(plans), func(p *heddle.Plan, _ struct{}) heddle.Dataset[T] { return build(p) }).Bind(t.driver, struct{}{})
}

// computing is the workload that computes a plan for n records, and discards the result.
func computing[T any](build func(p *heddle.Plan, n int) heddle.Dataset[T]) workload {
	return func(t trial) func() {
		return func() {
			count, err := bind(t, func(p *heddle.Plan) heddle.Dataset[T] { return build(p, t.records) }).Count(t.Context())
			if t.must(err); count == 0 {
				t.Fatal("the plan has no records")
			}
		}
	}
}
