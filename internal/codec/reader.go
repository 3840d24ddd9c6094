package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// maxDepth bounds the nesting of pointers, slices and maps, so that a cycle is
// an error instead of a stack overflow.
const maxDepth = 10_000

// ErrTooDeep reports a value that contains itself, or is as good as endless.
var ErrTooDeep = fmt.Errorf("value has a cycle or is nested more than %d deep; link records by index or id instead of by pointer", maxDepth)

var (
	errTruncated = errors.New("the data ends inside a value")
	errMalformed = errors.New("the data is not a value of this type")
)

// deeper returns the depth of what a reference at the given depth refers to.
func deeper(depth int) int {
	if depth >= maxDepth {
		panic(ErrTooDeep)
	}
	return depth + 1
}

// A reader is the state of one decoding. After a failure it is empty and all
// reads give zero, so coders need not check for errors.
type reader struct {
	src   []byte
	pos   int
	depth int
	err   error

	// credit is how much of src no allocation has laid claim to. Comparing each
	// count with the unread bytes would let nested counts all claim the same ones.
	credit int
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos, r.credit = len(r.src), 0
}

func (r *reader) byte() byte {
	if r.pos >= len(r.src) {
		r.fail(errTruncated)
		return 0
	}
	r.pos++
	return r.src[r.pos-1]
}

func (r *reader) bool() bool {
	b := r.byte()
	if b > 1 {
		r.fail(errMalformed)
	}
	return b == 1
}

// take returns the next n bytes, uncopied.
func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.src)-r.pos) {
		r.fail(errTruncated)
		return nil
	}
	start := r.pos
	r.pos += int(n)
	return r.src[start:r.pos]
}

func (r *reader) uvarint() uint64 {
	if r.pos < len(r.src) && r.src[r.pos] < 0x80 { // most lengths
		r.pos++
		return uint64(r.src[r.pos-1])
	}
	x, n := binary.Uvarint(r.src[r.pos:])
	if n <= 0 {
		r.fail(errTruncated)
		return 0
	}
	r.pos += n
	return x
}

func (r *reader) varint() int64 {
	x := r.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// enter asks to allocate and descend into n values that take at least minSize
// bytes each. If it says yes, the caller ends with leave.
func (r *reader) enter(n uint64, minSize int) bool {
	overflow, need := bits.Mul64(n, uint64(minSize))
	switch {
	case overflow != 0 || int(n) < 0 || need > uint64(r.credit):
		r.fail(errTruncated)
		return false
	case r.depth >= maxDepth:
		r.fail(ErrTooDeep)
		return false
	}
	r.credit -= int(need)
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }
