package journal

import (
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"

	"github.com/minio/minlz"
	"github.com/zeebo/xxh3"
)

// Key identifies work by all that decides its outcome. The zero Key identifies nothing.
type Key [16]byte

// Then returns the key of k followed by data.
func (k Key) Then(data []byte) Key {
	digest := xxh3.Hash128(data).Bytes()
	return xxh3.Hash128(append(k[:], digest[:]...)).Bytes()
}

// ThenID returns the key of k followed by a number.
func (k Key) ThenID(id int) Key { return k.Then(binary.AppendVarint(nil, int64(id))) }

// Work says what a task computes, in terms that outlast an ApplicationMaster.
type Work struct {
	Key       Key    // of its stage: plans, arguments and input files
	Basis     uint64 // a digest of the map output that it reads
	Partition int

	// If To is not 0, it computes only what comes from these blocks of one shuffle.
	Input, From, To int
}

// Task is an attempt that has succeeded.
type Task struct {
	Work
	Attempt      int64
	Executor     int
	Accumulators map[string][]byte

	Result []byte // of a result task

	Shuffle  int // of a map task, as are the rest
	Sizes    []int64
	Checksum uint64
}

// MaxTaskSize is the size of the largest task that is worth remembering. Others run again.
const MaxTaskSize = 1 << 20

// Size is about what the task takes in a journal.
func (t *Task) Size() int {
	size := 64 + len(t.Result) + 3*len(t.Sizes)
	for name, update := range t.Accumulators {
		size += len(name) + len(update)
	}
	return size
}

// Executor says where an executor's map output is served.
type Executor struct {
	ID           int
	Host, Server string
}

// Removal says that a shuffle's files are gone, up to those of one ApplicationMaster attempt.
type Removal struct{ Shuffle, Attempt int }

// Grant is the permission to publish one set of files as an output.
type Grant struct {
	Path    string
	Results Key   // of the tasks that wrote the files
	Stamp   int64 // when its _SUCCESS was made, which tells it from anyone else's
}

// Records is the content of a segment, or of many.
type Records struct {
	Executors []Executor
	Tasks     []Task
	Removals  []Removal
	Grants    []Grant
}

// A segment is this line, then Records in gob, in a checksummed MinLZ stream.
const (
	headerFormat = "heddle journal %d\n"
	version      = 1
)

func (r *Records) encode(w io.Writer) error {
	if _, err := fmt.Fprintf(w, headerFormat, version); err != nil {
		return err
	}
	body := minlz.NewWriter(w, minlz.WriterLevel(minlz.LevelFastest), minlz.WriterConcurrency(1), minlz.WriterBlockSize(64<<10))
	if err := gob.NewEncoder(body).Encode(r); err != nil {
		return err
	}
	return body.Close()
}

// appendSegment adds all of a segment's records, or none.
func (r *Records) appendSegment(in interface {
	io.Reader
	io.RuneScanner
}) error {
	var found int
	if _, err := fmt.Fscanf(in, headerFormat, &found); err != nil {
		return fmt.Errorf("it is not a journal: %w", err)
	}
	if found != version {
		return fmt.Errorf("it is in format %d, and this release reads format %d", found, version)
	}
	var next Records
	if err := gob.NewDecoder(minlz.NewReader(in)).Decode(&next); err != nil {
		return err
	}
	r.Executors = append(r.Executors, next.Executors...)
	r.Tasks = append(r.Tasks, next.Tasks...)
	r.Removals = append(r.Removals, next.Removals...)
	r.Grants = append(r.Grants, next.Grants...)
	return nil
}

// Reuse restricts which earlier results may answer a job. The zero value allows any.
type Reuse struct {
	Place   string // where their files must have been written, if they have any
	None    bool
	Exactly Key // of all the results in order, by [Key.Then]
}

// Allows reports whether a set of results, with the given key, may be used.
func (r Reuse) Allows(results Key) bool {
	return !r.None && (r.Exactly == Key{} || r.Exactly == results)
}
