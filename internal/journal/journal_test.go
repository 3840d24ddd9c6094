package journal

import (
	"bufio"
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-yarn/heddle/hdfslocality"
)

var sample = Records{
	Executors: []Executor{{ID: 1, Host: "a", Server: "a:7337"}},
	Tasks: []Task{
		{Key: Key{1}, Basis: 2, Partition: 3, Attempt: 4, Executor: 1, Shuffle: 5, Sizes: []int64{6, 0}, Checksum: 7},
		{Key: Key{8}, Attempt: 9, Executor: 1, Result: []byte("result"), Accumulators: map[string][]byte{"n": {10}}},
	},
	Removals: []Removal{{Shuffle: 5, Attempt: 1}},
	Grants:   []Grant{{Path: "/out", Results: Key{11}, Stamp: 12}},
}

func open(t *testing.T, staging string, attempt int) (*Journal, Records) {
	t.Helper()
	j, earlier, err := Open(t.Context(), hdfslocality.NewLocal(nil), staging, attempt, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return j, earlier
}

func writeSample(t *testing.T, j *Journal) {
	t.Helper()
	j.AddExecutor(sample.Executors[0])
	j.AddTask(sample.Tasks[0])
	j.AddTask(sample.Tasks[1])
	j.AddTask(Task{Result: make([]byte, MaxTaskSize)}) // is left out
	j.AddRemoval(5)
	if err := j.Grant(sample.Grants[0]); err != nil {
		t.Fatal(err)
	}
}

func TestLaterAttemptInheritsAndFences(t *testing.T) {
	staging := t.TempDir()
	first, _ := open(t, staging, 1)
	writeSample(t, first)

	third, earlier := open(t, staging, 3) // the second died before it got this far
	if diff := cmp.Diff(sample, earlier); diff != "" {
		t.Error(diff)
	}
	if grant, ok := third.Granted("/out"); !ok || grant != sample.Grants[0] {
		t.Errorf("the grant is %v", grant)
	}
	if err := first.Grant(Grant{Path: "/late"}); !errors.Is(err, ErrFenced) {
		t.Errorf("the first attempt's grant gave %v", err)
	}
}

func TestDamagedSegmentCostsOnlyItself(t *testing.T) {
	staging := t.TempDir()
	first, _ := open(t, staging, 1)
	writeSample(t, first)
	writeSample(t, first)
	path := filepath.Join(staging, "journal-1", "0001-00000001")
	segment, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	segment[len(segment)/2] ^= 1
	if err := os.WriteFile(path, segment, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, earlier := open(t, staging, 2); !cmp.Equal(sample, earlier) {
		t.Errorf("got %+v", earlier)
	}
}

// testdata/format-1 is a segment as format 1 first wrote it. Every release must read it.
func TestFormatOneIsRead(t *testing.T) {
	segment, err := os.ReadFile("testdata/format-1")
	if err != nil {
		t.Fatal(err)
	}
	var got Records
	if err := got.appendSegment(bytes.NewReader(segment)); err != nil || !cmp.Equal(sample, got) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := got.appendSegment(strings.NewReader("heddle journal 2\n")); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a later format gave %v", err)
	}
}

func FuzzSegment(f *testing.F) {
	var segment bytes.Buffer
	if err := sample.encode(&segment); err != nil {
		f.Fatal(err)
	}
	f.Add(segment.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var got Records
		if err := got.appendSegment(bufio.NewReader(bytes.NewReader(data))); err != nil && !cmp.Equal(got, Records{}) {
			t.Errorf("a refused segment left %+v", got)
		}
	})
}
