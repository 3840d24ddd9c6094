//go:build integration

package integration

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/heddle-yarn/heddle/integration/jobtest"
	"github.com/heddle-yarn/heddle/integration/minicluster"
)

// threeStages is the probe's job on two executors, with five tasks in each later stage.
func (f fixture) threeStages(t *testing.T, probe *jobtest.Probe, out string, flags ...string) *jobtest.Run {
	return jobtest.Submit(t, f.Cluster, jobtest.ProbeJob, slices.Concat(briskly, flags,
		[]string{"--num-executors", "2", "--executor-cores", "2", "--conf", "spark.scheduler.minRegisteredResourcesRatio=1",
			"-partitions", "5", probe.Dir, "stages", f.in, out})...)
}

// wantRecovered checks the end of a job whose first ApplicationMaster was killed, and how
// many tasks of its last stage ever started.
func (f fixture) wantRecovered(t *testing.T, r *jobtest.Run, probe *jobtest.Probe, maps, lastStage int) {
	t.Helper()
	if got, want := r.Succeeds(), fmt.Sprintf("starting\n%d tasks\n", maps+10); got != want {
		t.Errorf("the driver printed %q, want %q", got, want)
	}
	r.Await("attempt 2 runs the driver again")
	jobtest.WantLines(t, jobtest.Output(t, f.files, f.out), jobtest.Frequencies(f.text))
	f.leavesOnly(t, r, "in", "out")
	for stage, want := range []int{maps, 5, lastStage} {
		if started := probe.Started(stage); len(started) != want {
			t.Errorf("stage %d started %v, want %d tasks", stage, started, want)
		}
	}
	log := jobtest.Decisions(t, f.Cluster, r.App())
	if strings.Contains(log, "start executor 3") || strings.Count(log, "has registered") != 4 {
		t.Errorf("the second attempt did not keep both executors:\n%s", log)
	}
}

func TestSecondAttemptRerunsNoFinishedTask(t *testing.T) {
	for name, flags := range map[string]func() []string{
		"served by executors":   func() []string { return nil },
		"served by the service": func() []string { return jobtest.ServiceFlags(service) },
	} {
		t.Run(name, func(t *testing.T) {
			f, probe := newFixture(t), jobtest.NewProbe(t)
			release := probe.Hold("2 [34] *")
			r := f.threeStages(t, probe, f.out, flags()...)
			probe.Await(r, 2, 5)
			jobtest.AwaitDecisions(t, f.Cluster, r, `deliver `, 3)
			maps := len(probe.Started(0))
			jobtest.SignalMaster(t, f.Cluster, r.App(), syscall.SIGKILL)
			probe.Await(r, 2, 7)
			release()
			f.wantRecovered(t, r, probe, maps, 7)
		})
	}
}

func TestSecondAttemptKeepsThePiecesOfASkewedJoin(t *testing.T) {
	const records = 100_000
	c, probe := shared.Get(t), jobtest.NewProbe(t)
	release := probe.Hold("3 *")
	r := jobtest.Submit(t, c, jobtest.ProbeJob, slices.Concat(briskly, jobtest.Conf("heddle.policy=tuned", "heddle.join.skewThreshold=1k"),
		[]string{"--num-executors", "1", probe.Dir, "skew", fmt.Sprint(records)})...)
	probe.Await(r, 3, 1)
	jobtest.AwaitDecisions(t, c, r, `is skewed`, 1)
	jobtest.SignalMaster(t, c, r.App(), syscall.SIGKILL)
	probe.Await(r, 3, 2)
	release()
	if got, want := r.Succeeds(), fmt.Sprintf("starting\ntotal [%d]\n1 tasks\n", records*(records-1)/2); got != want {
		t.Errorf("the driver printed %q, want %q", got, want)
	}
	r.Await(`4 of the 4 tasks of Reduce .* finished in an earlier attempt`)
	if log := jobtest.Decisions(t, c, r.App()); strings.Count(log, "is skewed") != 1 {
		t.Errorf("the join ran twice:\n%s", log)
	}
}

func TestSecondAttemptFinishesACommit(t *testing.T) {
	for name, request := range map[string]string{
		"while parts are moved": `winners/part-00003`,
		"before they appear":    `(?s)rename2.*/winners[^/]`,
		"after they appear":     `(?s)\x06delete.*\.heddle-`,
	} {
		t.Run(name, func(t *testing.T) {
			f, probe := newFixture(t), jobtest.NewProbe(t)
			nameNode, stalled := stallOnce(t, strings.TrimPrefix(f.Property("fs.defaultFS"), "hdfs://"), regexp.MustCompile(request))
			r := f.threeStages(t, probe, "hdfs://"+nameNode+f.out)
			r.Until(stalled)
			maps := len(probe.Started(0))
			jobtest.SignalMaster(t, f.Cluster, r.App(), syscall.SIGKILL)
			f.wantRecovered(t, r, probe, maps, 5)
		})
	}
}

// stallOnce relays connections to a server, but swallows the first request that matches, and all after it on its connection.
func stallOnce(t *testing.T, server string, request *regexp.Regexp) (addr string, stalled func() error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var first sync.Once
	seen := make(chan struct{})
	relay := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer upstream.Close()
		go func() {
			_, _ = io.Copy(client, upstream)
			client.Close()
		}()
		var to io.Writer = upstream
		for chunk := make([]byte, 64<<10); ; {
			n, err := client.Read(chunk)
			if err != nil {
				return
			}
			if request.Match(chunk[:n]) {
				first.Do(func() { to = io.Discard; close(seen) })
			}
			_, _ = to.Write(chunk[:n]) // a failure shows in the other direction
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String(), func() error {
		select {
		case <-seen:
			return nil
		default:
			return fmt.Errorf("no request has matched %s", request)
		}
	}
}

func TestSecondAttemptNoticesChangedInput(t *testing.T) {
	f, probe := newFixture(t), jobtest.NewProbe(t)
	release := probe.Hold("2 4 *")
	r := f.threeStages(t, probe, f.out)
	jobtest.AwaitDecisions(t, f.Cluster, r, `deliver `, 4)
	changed := slices.Clone(f.text) // of the same length
	copy(changed, strings.Repeat("new ", 1000))
	if err := f.files.RemoveAll(t.Context(), f.in); err != nil {
		t.Fatal(err)
	}
	f.files.WriteFile(f.in, changed)
	jobtest.SignalMaster(t, f.Cluster, r.App(), syscall.SIGKILL)
	release()
	r.Succeeds()
	jobtest.WantLines(t, jobtest.Output(t, f.files, f.out), jobtest.Frequencies(changed))
	f.leavesOnly(t, r, "in", "out")
}

func TestDriverThatExitsIsNotRunAgain(t *testing.T) {
	f := newFixture(t)
	r := jobtest.Submit(t, f.Cluster, jobtest.ProbeJob, t.TempDir(), "exit", "3")
	r.Fails("status 3", "told to exit")
	f.leavesOnly(t, r, "in")
	if app := f.Application(t, r.App()); app.FinalStatus != "FAILED" || strings.Contains(r.Stderr(), "attempt 2") || !strings.Contains(app.Diagnostics, "told to exit") {
		t.Errorf("the ResourceManager shows %+v", app)
	}
}

func TestContainerGrowsAfterAMemoryKill(t *testing.T) {
	c, probe := shared.Get(t), jobtest.NewProbe(t)
	probe.Swell("*")
	r := jobtest.Submit(t, c, jobtest.ProbeJob, slices.Concat(briskly,
		[]string{"--num-executors", "1", "--executor-memory", "512m", "--conf", "spark.executor.memoryOverhead=512m", probe.Dir, "tasks", "1"})...)
	r.Await("containers of 1536 MiB instead of 1024")
	r.Succeeds()
	if started := probe.Started(0); len(started) < 2 {
		t.Errorf("the attempts were %v", started)
	}
}

func TestFrozenExecutorTimesOut(t *testing.T) {
	f, probe := newFixture(t), jobtest.NewProbe(t)
	release := probe.Hold("1 *")
	r := f.threeStages(t, probe, f.out, jobtest.Conf("spark.network.timeout=4s", "spark.executor.heartbeatInterval=500ms", "spark.shuffle.io.maxRetries=0")...)
	victim := probe.Await(r, 1, 1)[0].Executor
	pid := jobtest.ExecutorPID(t, f.Cluster, r.App(), victim)
	if err := syscall.Kill(-pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	release()
	r.Succeeds()
	r.Await(fmt.Sprintf("executor %d .* silent for 4s", victim))
	jobtest.WantLines(t, jobtest.Output(t, f.files, f.out), jobtest.Frequencies(f.text))
	minicluster.Eventually(t, func() error {
		if syscall.Kill(pid, 0) == nil {
			return fmt.Errorf("the frozen process %d is left", pid)
		}
		return nil
	})
}
