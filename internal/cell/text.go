package cell

import (
	"bytes"
	"fmt"
	"strconv"
)

// Printable renders bytes as HBase's Bytes.toStringBinary does: printable ASCII but the
// backslash stands for itself, and every other byte is \xNN.
func Printable(b []byte) string { return string(AppendPrintable(nil, b)) }

// AppendPrintable appends what Printable returns.
func AppendPrintable(dst, b []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range b {
		if c >= ' ' && c <= '~' && c != '\\' {
			dst = append(dst, c)
		} else {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		}
	}
	return dst
}

// FromPrintable is the reverse of Printable.
func FromPrintable(text string) []byte { return AppendUnescaped([]byte{}, []byte(text)) }

// AppendUnescaped appends text with each \xNN replaced by its byte. Any other backslash stands for itself.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte(`\x`))
		if dst, text = append(dst, before...), after; !found {
			return dst
		}
		if b, err := strconv.ParseUint(string(text[:min(2, len(text))]), 16, 8); err == nil && len(text) >= 2 {
			dst, text = append(dst, byte(b)), text[2:]
		} else {
			dst = append(dst, `\x`...)
		}
	}
}

// String returns HBase's name for the type.
func (t Type) String() string {
	switch t {
	case Minimum:
		return "Minimum"
	case Put:
		return "Put"
	case DeleteVersion:
		return "Delete"
	case DeleteFamilyVersion:
		return "DeleteFamilyVersion"
	case DeleteColumn:
		return "DeleteColumn"
	case DeleteFamily:
		return "DeleteFamily"
	case Maximum:
		return "Maximum"
	}
	return fmt.Sprintf("Type(%d)", byte(t))
}

// String renders the key as row/family:qualifier/timestamp/type.
func (k Key) String() string {
	return fmt.Sprintf("%s/%s:%s/%d/%s", Printable(k.Row()), Printable(k.Family()), Printable(k.Qualifier()), k.Timestamp(), k.Type())
}

// String renders the cell as its key, an equals sign and its value.
func (c KV) String() string { return c.Key().String() + "=" + Printable(c.Value()) }
