package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"time"
	"unsafe"
)

var scalarKeys = map[reflect.Kind]keyCoder{
	reflect.Bool:       boolKey(),
	reflect.Int:        signedKey[int](),
	reflect.Int8:       signedKey[int8](),
	reflect.Int16:      signedKey[int16](),
	reflect.Int32:      signedKey[int32](),
	reflect.Int64:      signedKey[int64](),
	reflect.Uint:       unsignedKey[uint](),
	reflect.Uint8:      byteArrayKey(1),
	reflect.Uint16:     unsignedKey[uint16](),
	reflect.Uint32:     unsignedKey[uint32](),
	reflect.Uint64:     unsignedKey[uint64](),
	reflect.Uintptr:    unsignedKey[uintptr](),
	reflect.Float32:    floatKey[float32, uint32](),
	reflect.Float64:    floatKey[float64, uint64](),
	reflect.Complex64:  arrayKey(floatKey[float32, uint32](), 2, 4),
	reflect.Complex128: arrayKey(floatKey[float64, uint64](), 2, 8),
}

// A keyReader undoes the inversion of descending parts as it reads. It accepts
// only what the coders write, so no two byte strings decode to one key.
type keyReader struct {
	reader
	invert byte // all ones inside a descending part
}

func (r *keyReader) byte() byte { return r.reader.byte() ^ r.invert }

func (r *keyReader) bool() bool {
	b := r.byte()
	r.require(b <= 1)
	return b == 1
}

func (r *keyReader) require(wellFormed bool) {
	if !wellFormed {
		r.fail(errMalformed)
	}
}

// bigEndian reads a number of n bytes.
func (r *keyReader) bigEndian(n int) (x uint64) {
	for _, b := range r.take(uint64(n)) {
		x = x<<8 | uint64(b^r.invert)
	}
	return x
}

// appendBigEndian appends the low n bytes of x.
func appendBigEndian(dst []byte, x uint64, n int) []byte {
	return binary.BigEndian.AppendUint64(dst, x<<(64-8*n))[:len(dst)+n]
}

func boolKey() keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendBool(dst, *(*bool)(p)) },
		decode: func(r *keyReader, p unsafe.Pointer) { *(*bool)(p) = r.bool() },
	}
}

// An integer's first byte orders it by sign and size:
//
//	0 to 7      negative; its low 8 to 1 bytes follow
//	8 to 247    the numbers 0 to 239
//	248 to 255  larger; its low 1 to 8 bytes follow
const (
	tagZero     = 8
	tagMaxSmall = 247
	maxSmall    = tagMaxSmall - tagZero
)

// width returns the number of bytes that x needs, at least one.
func width(x uint64) int { return (bits.Len64(x|1) + 7) / 8 }

func appendUnsignedKey(dst []byte, x uint64) []byte {
	if x <= maxSmall {
		return append(dst, byte(tagZero+x))
	}
	n := width(x)
	if n < 8 { // a single store, which the processor can forward to the loads that follow
		return appendBigEndian(dst, uint64(tagMaxSmall+n)<<(8*n&63)|x, n+1)
	}
	return appendBigEndian(append(dst, byte(tagMaxSmall+n)), x, n)
}

func appendSignedKey(dst []byte, x int64) []byte {
	if x >= 0 {
		return appendUnsignedKey(dst, uint64(x))
	}
	n := width(uint64(^x))
	return appendBigEndian(append(dst, byte(tagZero-n)), uint64(x), n)
}

// unsigned reads the rest of the integer that began with tag.
func (r *keyReader) unsigned(tag byte) uint64 {
	if tag <= tagMaxSmall {
		r.require(tag >= tagZero)
		return uint64(tag - tagZero)
	}
	n := int(tag - tagMaxSmall)
	x := r.bigEndian(n)
	r.require(x > maxSmall && width(x) == n)
	return x
}

func (r *keyReader) signed() int64 {
	tag := r.byte()
	if tag >= tagZero {
		x := int64(r.unsigned(tag))
		r.require(x >= 0)
		return x
	}
	n := int(tagZero - tag)
	x := int64(r.bigEndian(n)) | -1<<(8*n)
	r.require(x < 0 && width(uint64(^x)) == n)
	return x
}

//go:noinline
func signedKey[T signed]() keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendSignedKey(dst, int64(*(*T)(p))) },
		decode: func(r *keyReader, p unsafe.Pointer) { *(*T)(p) = narrow[T](&r.reader, r.signed()) },
	}
}

//go:noinline
func unsignedKey[T unsigned]() keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendUnsignedKey(dst, uint64(*(*T)(p))) },
		decode: func(r *keyReader, p unsafe.Pointer) { *(*T)(p) = narrow[T](&r.reader, r.unsigned(r.byte())) },
	}
}

// floatKey writes a float's Bits with the sign flipped, and the rest too if it
// is negative, which orders them as unsigned integers. NaN is all zeros.
//
//go:noinline
func floatKey[F float32 | float64, Bits uint32 | uint64]() keyCoder {
	size := int(unsafe.Sizeof(F(0)))
	sign := Bits(1) << (8*size - 1)
	rank := func(p unsafe.Pointer) Bits {
		switch f := *(*F)(p); {
		case f >= 0:
			return *(*Bits)(p) | sign
		case math.IsNaN(float64(f)):
			return 0
		}
		return ^*(*Bits)(p)
	}
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendBigEndian(dst, uint64(rank(p)), size) },
		decode: func(r *keyReader, p unsafe.Pointer) {
			x := Bits(r.bigEndian(size))
			if x&sign != 0 {
				*(*Bits)(p) = x &^ sign
			} else {
				*(*Bits)(p) = ^x
			}
			r.require(rank(p) == x)
		},
	}
}

func timeKey() keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			t := *(*time.Time)(p)
			return appendUnsignedKey(appendSignedKey(dst, t.Unix()), uint64(t.Nanosecond()))
		},
		decode: func(r *keyReader, p unsafe.Pointer) {
			*(*time.Time)(p) = instant(&r.reader, r.signed(), r.unsigned(r.byte()))
		},
	}
}

func byteArrayKey(n int) keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return append(dst, bytesAt(p, n)...) },
		decode: func(r *keyReader, p unsafe.Pointer) {
			array := bytesAt(p, n)
			for i, b := range r.take(uint64(n)) {
				array[i] = b ^ r.invert
			}
		},
	}
}

// The last string of a key is written as it is. Any other ends with a
// terminator, and has the two lowest bytes written as escape, byte+1.
const (
	terminator = 0
	escape     = 1
)

func appendText[S string | []byte](dst []byte, s S, last bool) []byte {
	if last {
		return append(dst, s...)
	}
	plain := 0
	for i := range len(s) {
		if s[i] <= escape {
			dst = append(append(dst, s[plain:i]...), escape, s[i]+1)
			plain = i + 1
		}
	}
	return append(append(dst, s[plain:]...), terminator)
}

// text reads what appendText wrote into new memory. It returns nil if that is empty.
func (r *keyReader) text(last bool) []byte {
	rest := r.src[r.pos:]
	if last {
		return append([]byte(nil), r.take(uint64(len(rest)))...)
	}
	n := bytes.IndexByte(rest, terminator^r.invert)
	r.require(n >= 0)
	if n <= 0 {
		r.byte()
		return nil
	}
	text := make([]byte, 0, n)
	for end := r.pos + n; r.pos < end; {
		b := r.byte()
		if b == escape {
			b = r.byte() - 1
			r.require(b <= escape)
		}
		text = append(text, b)
	}
	r.byte()
	return text
}

func stringKey(last bool) keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendText(dst, *(*string)(p), last) },
		decode: func(r *keyReader, p unsafe.Pointer) {
			text := r.text(last)
			*(*string)(p) = unsafe.String(unsafe.SliceData(text), len(text))
		},
	}
}

func byteSliceKey(last bool) keyCoder {
	return keyCoder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendText(dst, *(*[]byte)(p), last) },
		decode: func(r *keyReader, p unsafe.Pointer) { *(*[]byte)(p) = r.text(last) },
	}
}
