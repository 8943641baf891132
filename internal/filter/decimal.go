package filter

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/big"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// decimal is Java's BigDecimal, digits / 10^scale. It is stored as a 4-byte scale, then the digits in two's complement.
type decimal struct {
	digits big.Int
	scale  int64
	// wrap is scratch space.
	wrap big.Int
}

const minDecimalSize = 4 + 1

func (d *decimal) set(stored []byte) {
	d.scale = int64(int32(binary.BigEndian.Uint32(stored)))
	digits := stored[4:]
	d.digits.SetBytes(digits)
	if digits[0] >= 0x80 {
		d.digits.Sub(&d.digits, d.wrap.Lsh(d.wrap.SetInt64(1), uint(8*len(digits))))
	}
}

// magnitude is the base-2 logarithm of a number other than zero, to within 1.
func (d *decimal) magnitude() float64 {
	return float64(d.digits.BitLen()) - float64(d.scale)*(math.Ln10/math.Ln2)
}

// decimalComparer keeps its numbers between calls, so that their memory is reused.
type decimalComparer struct {
	operand, stored decimal
	scaled, power   big.Int
	// exponent is the power of ten that power holds, if it is not zero.
	exponent int64
}

func newBigDecimal(_ *decoder, m *filterpb.OperandComparator) (Comparator, error) {
	if len(m.Operand.Value) < minDecimalSize {
		return Comparator{}, errors.New("its operand is too short for a decimal")
	}
	c := new(decimalComparer)
	c.operand.set(m.Operand.Value)
	return Comparator{m.Operand.Value, c.compare}, nil
}

func (c *decimalComparer) compare(stored []byte) (int, error) {
	if len(stored) < minDecimalSize {
		return 0, op.Errorf(op.DoNotRetry, "BigDecimalComparator needs %d bytes or more, and met a value of %d", minDecimalSize, len(stored))
	}
	c.stored.set(stored)
	a, b := &c.operand, &c.stored
	sign := a.digits.Sign()
	if sign != b.digits.Sign() || sign == 0 {
		return cmp.Compare(sign, b.digits.Sign()), nil
	}
	// Only numbers of like size are brought to one scale, which bounds the power of ten by their lengths.
	switch gap := a.magnitude() - b.magnitude(); {
	case gap > 2:
		return sign, nil
	case gap < -2:
		return -sign, nil
	case a.scale < b.scale:
		return c.shift(&a.digits, b.scale-a.scale).Cmp(&b.digits), nil
	case a.scale > b.scale:
		return a.digits.Cmp(c.shift(&b.digits, a.scale-b.scale)), nil
	default:
		return a.digits.Cmp(&b.digits), nil
	}
}

// shift returns digits * 10^places.
func (c *decimalComparer) shift(digits *big.Int, places int64) *big.Int {
	if places != c.exponent {
		c.exponent = places
		c.power.Exp(big.NewInt(10), big.NewInt(places), nil)
	}
	return c.scaled.Mul(digits, &c.power)
}
