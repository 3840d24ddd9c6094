package codec

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// elements handles n adjacent values of one type.
type elements struct {
	*coder
	size int // of one value in memory
}

func (e elements) appendAll(dst []byte, p unsafe.Pointer, n, depth int) []byte {
	if e.bulk {
		return append(dst, bytesAt(p, n*e.size)...)
	}
	for i := range n {
		dst = e.append(dst, unsafe.Add(p, i*e.size), depth)
	}
	return dst
}

func (e elements) decodeAll(r *reader, p unsafe.Pointer, n int) {
	if e.bulk {
		copy(bytesAt(p, n*e.size), r.take(uint64(n*e.size)))
		return
	}
	for i := range n {
		e.decode(r, unsafe.Add(p, i*e.size))
	}
}

func (e elements) heapOfAll(p unsafe.Pointer, n, depth int) (size int) {
	if e.heap == nil {
		return 0
	}
	for i := range n {
		size += e.heap(unsafe.Add(p, i*e.size), depth)
	}
	return size
}

func arrayCoder(t reflect.Type, elem *coder) coder {
	if elem.bulk {
		return rawCoder(int(t.Size()))
	}
	e, n := elements{elem, int(t.Elem().Size())}, t.Len()
	c := coder{
		minSize: n * elem.minSize,
		append:  func(dst []byte, p unsafe.Pointer, depth int) []byte { return e.appendAll(dst, p, n, depth) },
		decode:  func(r *reader, p unsafe.Pointer) { e.decodeAll(r, p, n) },
	}
	if elem.heap != nil {
		c.heap = func(p unsafe.Pointer, depth int) int { return e.heapOfAll(p, n, depth) }
	}
	return c
}

// sliceHeader is the memory layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// sliceCoder writes 0 for nil, or else the length plus one and the elements.
func sliceCoder(t reflect.Type, elem *coder) coder {
	e := elements{elem, int(t.Elem().Size())}
	return coder{
		minSize: 1,
		append: func(dst []byte, p unsafe.Pointer, depth int) []byte {
			s := (*sliceHeader)(p)
			if s.data == nil {
				return append(dst, 0)
			}
			return e.appendAll(binary.AppendUvarint(dst, uint64(s.len)+1), s.data, s.len, deeper(depth))
		},
		decode: func(r *reader, p unsafe.Pointer) {
			s := (*sliceHeader)(p)
			*s = sliceHeader{}
			count := r.uvarint()
			if count == 0 || !r.enter(count-1, e.minSize) {
				return
			}
			n := int(count - 1)
			if size := n * e.size; e.bulk || n == 0 {
				// Words are aligned for any number, and cheaper to get than through reflection.
				data := unsafe.Pointer(unsafe.SliceData(make([]uint64, (size+7)/8)))
				copy(bytesAt(data, size), r.take(uint64(size)))
				*s = sliceHeader{data, n, n}
			} else {
				valueAt(t, p).Grow(n)
				s.len = n
				e.decodeAll(r, s.data, n)
			}
			r.leave()
		},
		heap: func(p unsafe.Pointer, depth int) int {
			s := (*sliceHeader)(p)
			size := allocated(s.cap * e.size)
			if s.len > 0 && e.heap != nil {
				size += e.heapOfAll(s.data, s.len, deeper(depth))
			}
			return size
		},
	}
}

// pointerCoder writes 0 for nil, or else 1 and the value pointed to.
func pointerCoder(t reflect.Type, elem *coder) coder {
	target := t.Elem()
	e := elements{elem, int(target.Size())}
	return coder{
		minSize: 1,
		append: func(dst []byte, p unsafe.Pointer, depth int) []byte {
			to := *(*unsafe.Pointer)(p)
			if to == nil {
				return append(dst, 0)
			}
			return e.append(append(dst, 1), to, deeper(depth))
		},
		decode: func(r *reader, p unsafe.Pointer) {
			var to unsafe.Pointer
			if r.bool() && r.enter(1, e.minSize) {
				to = reflect.New(target).UnsafePointer()
				e.decode(r, to)
				r.leave()
			}
			*(*unsafe.Pointer)(p) = to
		},
		heap: func(p unsafe.Pointer, depth int) int {
			to := *(*unsafe.Pointer)(p)
			if to == nil {
				return 0
			}
			return allocated(e.size) + e.heapOfAll(to, 1, deeper(depth))
		},
	}
}
