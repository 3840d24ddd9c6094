package auxservice

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

// A localOutput is the files of a map on this host, open.
type localOutput struct {
	index, data *os.File
	dataSize    int64

	mu              sync.Mutex
	entries, blocks readAhead // of index and data
}

// A readAhead is the part of a file that was read last. Reduce tasks run roughly in
// order, so one system call serves many of them.
type readAhead struct {
	offset int64
	held   []byte
}

// The most that is read ahead in each file.
const (
	indexAhead = 64 * offsetSize
	dataAhead  = 2 << 10
)

// readAt fills p, which is at most half of span, from the file at offset.
func (r *readAhead) readAt(file *os.File, p []byte, offset int64, span int) error {
	end := offset + int64(len(p))
	if offset < r.offset || end > r.offset+int64(len(r.held)) {
		r.offset = max(0, offset-int64(span/4)) // for tasks that lag behind
		r.held = slices.Grow(r.held[:0], span)[:span]
		n, err := file.ReadAt(r.held, r.offset)
		if r.held = r.held[:n]; end > r.offset+int64(n) {
			return err
		}
	}
	copy(p, r.held[offset-r.offset:])
	return nil
}

func (l *Layout) openOutput(b Block) (_ *localOutput, err error) {
	o := new(localOutput)
	if o.index, err = os.Open(l.IndexPath(b.Shuffle, b.Map)); err == nil {
		if o.data, err = os.Open(l.DataPath(b.Shuffle, b.Map)); err == nil {
			o.dataSize, err = o.data.Seek(0, io.SeekEnd)
		}
	}
	if err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func (o *localOutput) close() {
	o.index.Close()
	o.data.Close()
}

// locate returns where b starts in the data file.
func (o *localOutput) locate(b Block) (offset int64, err error) {
	var entries [2 * offsetSize]byte
	o.mu.Lock()
	err = o.entries.readAt(o.index, entries[:], int64(b.Reduce)*offsetSize, indexAhead)
	o.mu.Unlock()
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s ends before partition %d", o.index.Name(), b.Reduce)
	}
	if err != nil {
		return 0, err
	}
	offset, length, err := checkSpan(entries[:], entries[offsetSize:], o.dataSize)
	if err == nil && length != b.Size {
		err = sizeError{got: length, want: b.Size}
	}
	return offset, err
}

// read fills p with the block b.
func (o *localOutput) read(b Block, p []byte) error {
	offset, err := o.locate(b)
	switch {
	case err != nil:
	case len(p) <= dataAhead/4:
		o.mu.Lock()
		err = o.blocks.readAt(o.data, p, offset, dataAhead)
		o.mu.Unlock()
	default:
		_, err = o.data.ReadAt(p, offset)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// openBlock returns the data file that holds b, positioned at its first byte.
func (l *Layout) openBlock(b Block) (*os.File, error) {
	o, err := l.openOutput(b)
	if err != nil {
		return nil, err
	}
	offset, err := o.locate(b)
	if err == nil {
		_, err = o.data.Seek(offset, io.SeekStart)
	}
	if err != nil {
		o.close()
		return nil, err
	}
	o.index.Close()
	return o.data, nil
}

const (
	// Opening its files costs more than reading a block up to this size.
	maxSmallBlock = 64 << 10
	// With fewer blocks than this in a stream, that does not add up to much.
	minManyBlocks  = 32
	maxKeptOutputs = 8192
	// keepOpen is brief, since an open file keeps its disk space after it is deleted.
	keepOpen = 2 * time.Second
)

// keptOutputs keeps files open from one task to the next, for shuffles of many small
// blocks. Every task reads them in the same order, so when it is full it keeps those
// that it has: the least recently used is the one needed next.
type keptOutputs struct {
	capacity int

	mu      sync.RWMutex // held for reading while a file is in use
	outputs map[localKey]*localOutput
	expiry  *time.Timer
}

type localKey struct {
	executor string
	shuffle  int
	mapID    int64
}

// read fills p with the block b.
func (k *keptOutputs) read(layout *Layout, b Block, p []byte) (err error) {
	key := localKey{b.Executor, b.Shuffle, b.Map}
	k.mu.RLock()
	o := k.outputs[key]
	if o != nil {
		defer k.mu.RUnlock()
	} else {
		k.mu.RUnlock()
		if o, err = layout.openOutput(b); err != nil {
			return err
		}
		defer k.keep(key, o)
	}
	return o.read(b, p)
}

// keep takes over o.
func (k *keptOutputs) keep(key localKey, o *localOutput) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.outputs) >= k.capacity || k.outputs[key] != nil {
		o.close()
		return
	}
	if k.outputs == nil {
		k.outputs, k.expiry = map[localKey]*localOutput{}, time.AfterFunc(keepOpen, k.closeAll)
	}
	k.outputs[key] = o
}

func (k *keptOutputs) closeAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.outputs == nil {
		return
	}
	for _, o := range k.outputs {
		o.close()
	}
	k.expiry.Stop()
	k.outputs = nil
}
