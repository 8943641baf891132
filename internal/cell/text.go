package cell

import (
	"fmt"
	"strings"
)

// Printable renders bytes as HBase's Bytes.toStringBinary does: printable ASCII but the
// backslash stands for itself, and every other byte is \xNN.
func Printable(b []byte) string {
	const digits = "0123456789ABCDEF"
	var text strings.Builder
	for _, c := range b {
		if c >= ' ' && c <= '~' && c != '\\' {
			text.WriteByte(c)
		} else {
			text.Write([]byte{'\\', 'x', digits[c>>4], digits[c&15]})
		}
	}
	return text.String()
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
