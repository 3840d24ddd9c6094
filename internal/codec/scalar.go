package codec

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

type (
	signed interface {
		int | int8 | int16 | int32 | int64
	}
	unsigned interface {
		uint | uint16 | uint32 | uint64 | uintptr
	}
)

var scalarCoders = map[reflect.Kind]coder{
	reflect.Bool:       boolCoder(),
	reflect.Int:        signedCoder[int](),
	reflect.Int8:       rawCoder(1),
	reflect.Int16:      signedCoder[int16](),
	reflect.Int32:      signedCoder[int32](),
	reflect.Int64:      signedCoder[int64](),
	reflect.Uint:       unsignedCoder[uint](),
	reflect.Uint8:      rawCoder(1),
	reflect.Uint16:     unsignedCoder[uint16](),
	reflect.Uint32:     unsignedCoder[uint32](),
	reflect.Uint64:     unsignedCoder[uint64](),
	reflect.Uintptr:    unsignedCoder[uintptr](),
	reflect.Float32:    rawCoder(4),
	reflect.Float64:    rawCoder(8),
	reflect.Complex64:  rawCoder(8),
	reflect.Complex128: rawCoder(16),
	reflect.String:     stringCoder(),
}

// rawCoder copies size bytes of memory in which every bit pattern is valid.
func rawCoder(size int) coder {
	c := coder{minSize: size, raw: true, bulk: true}
	c.append = func(dst []byte, p unsafe.Pointer, _ int) []byte { return append(dst, bytesAt(p, size)...) }
	c.decode = func(r *reader, p unsafe.Pointer) { copy(bytesAt(p, size), r.take(uint64(size))) }
	if size == 8 { // spares a float64 the call to copy
		c.append = func(dst []byte, p unsafe.Pointer, _ int) []byte {
			return binary.NativeEndian.AppendUint64(dst, binary.NativeEndian.Uint64((*[8]byte)(p)[:]))
		}
		c.decode = func(r *reader, p unsafe.Pointer) {
			if src := r.take(8); src != nil {
				*(*[8]byte)(p) = [8]byte(src)
			}
		}
	}
	return c
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func boolCoder() coder {
	return coder{
		minSize: 1,
		append:  func(dst []byte, p unsafe.Pointer, _ int) []byte { return appendBool(dst, *(*bool)(p)) },
		decode:  func(r *reader, p unsafe.Pointer) { *(*bool)(p) = r.bool() },
	}
}

// signedCoder and its like are not inlined, since nothing would be inlined in the copies of their closures.
//
//go:noinline
func signedCoder[T signed]() coder {
	return coder{
		minSize: 1,
		bulk:    true,
		append: func(dst []byte, p unsafe.Pointer, _ int) []byte {
			return binary.AppendVarint(dst, int64(*(*T)(p)))
		},
		decode: func(r *reader, p unsafe.Pointer) { *(*T)(p) = narrow[T](r, r.varint()) },
	}
}

//go:noinline
func unsignedCoder[T unsigned]() coder {
	return coder{
		minSize: 1,
		bulk:    true,
		append: func(dst []byte, p unsafe.Pointer, _ int) []byte {
			return binary.AppendUvarint(dst, uint64(*(*T)(p)))
		},
		decode: func(r *reader, p unsafe.Pointer) { *(*T)(p) = narrow[T](r, r.uvarint()) },
	}
}

// narrow converts x to T, and fails r if it does not fit.
func narrow[T signed | unsigned, Wide int64 | uint64](r *reader, x Wide) T {
	if Wide(T(x)) != x {
		r.fail(errMalformed)
	}
	return T(x)
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func stringCoder() coder {
	return coder{
		minSize: 1,
		append:  func(dst []byte, p unsafe.Pointer, _ int) []byte { return appendString(dst, *(*string)(p)) },
		decode:  func(r *reader, p unsafe.Pointer) { *(*string)(p) = string(r.take(r.uvarint())) },
		heap:    func(p unsafe.Pointer, _ int) int { return allocated(len(*(*string)(p))) },
	}
}

// allocated approximates what the allocator hands out when asked for n bytes.
func allocated(n int) int { return (n + 7) &^ 7 }
