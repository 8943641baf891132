package service

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/pb"
)

// numbers is one of HBase's column interpreters: how values are read from cells, combined and sent.
type numbers[T any] interface {
	// read reports false for a value that is to be passed over.
	read(value []byte) (T, bool, error)
	zero() T
	add(a, b T) T
	square(a T) T
	compare(a, b T) int
	message(a T) proto.Message
}

type machineNumbers[T int64 | float64] struct{}

func (machineNumbers[T]) zero() T      { return 0 }
func (machineNumbers[T]) add(a, b T) T { return a + b }
func (machineNumbers[T]) square(a T) T { return a * a }

type longs struct{ machineNumbers[int64] }

func (longs) read(value []byte) (int64, bool, error) {
	if len(value) != 8 {
		return 0, false, nil
	}
	return int64(binary.BigEndian.Uint64(value)), true, nil
}

func (longs) compare(a, b int64) int        { return cmp.Compare(a, b) }
func (longs) message(a int64) proto.Message { return &pb.LongMsg{LongMsg: &a} }

type doubles struct{ machineNumbers[float64] }

func (doubles) read(value []byte) (float64, bool, error) {
	bits, isNumber, err := longs{}.read(value)
	return math.Float64frombits(uint64(bits)), isNumber, err
}

// compare puts NaN last, as Java does. Go puts it first, and negation does not move it.
func (doubles) compare(a, b float64) int        { return cmp.Compare(-b, -a) }
func (doubles) message(a float64) proto.Message { return &pb.DoubleMsg{DoubleMsg: &a} }

// decimals holds Java's BigDecimal as a count of hundredths, since HBase rounds every value to two places.
// It is stored as a 4-byte scale, and then its digits in two's complement.
type decimals struct{}

const (
	decimalPlaces = 2
	// maxDecimalSize bounds both the bytes and the scale of a decimal, and with them the cost of rounding it.
	maxDecimalSize = 4096
)

func (decimals) read(value []byte) (*big.Int, bool, error) {
	if len(value) <= 4 || len(value) > maxDecimalSize {
		return nil, false, fmt.Errorf("a decimal has from 5 to %d bytes, and this value has %d", maxDecimalSize, len(value))
	}
	scale := int64(int32(binary.BigEndian.Uint32(value)))
	if max(scale, -scale) > maxDecimalSize {
		return nil, false, fmt.Errorf("a decimal's scale may be at most %d, and this value's is %d", maxDecimalSize, scale)
	}
	digits := new(big.Int).SetBytes(value[4:])
	if value[4] >= 0x80 {
		digits.Sub(digits, byteRange(len(value)-4))
	}
	return hundredths(digits, scale), true, nil
}

func byteRange(bytes int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*bytes)) }

// hundredths rounds digits / 10^scale to two places, halves to the even one. It overwrites digits.
func hundredths(digits *big.Int, scale int64) *big.Int {
	excess := scale - decimalPlaces
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(max(excess, -excess)), nil)
	if excess <= 0 {
		return digits.Mul(digits, power)
	}
	_, rest := digits.DivMod(digits, power, new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(power); half > 0 || half == 0 && digits.Bit(0) == 1 {
		digits.Add(digits, big.NewInt(1))
	}
	return digits
}

func (decimals) zero() *big.Int             { return new(big.Int) }
func (decimals) add(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }
func (decimals) square(a *big.Int) *big.Int {
	return hundredths(new(big.Int).Mul(a, a), 2*decimalPlaces)
}
func (decimals) compare(a, b *big.Int) int { return a.Cmp(b) }

func (decimals) message(a *big.Int) proto.Message {
	size := a.BitLen()/8 + 1
	digits := new(big.Int).Mod(a, byteRange(size)).FillBytes(make([]byte, size))
	return &pb.BigDecimalMsg{BigdecimalMsg: append(binary.BigEndian.AppendUint32(nil, decimalPlaces), digits...)}
}
