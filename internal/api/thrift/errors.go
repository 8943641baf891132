package thrift

import (
	"errors"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/minkedb/minke/internal/op"
)

// The fields of a result that hold exceptions. They are the same in every method of both services.
const (
	ioErrorField int16 = iota + 1
	illegalArgumentField
	alreadyExistsField
)

// Classes that only HBase's client library throws.
const (
	illegalArgument op.Class = "java.lang.IllegalArgumentException"
	wrongRow        op.Class = "org.apache.hadoop.hbase.client.WrongRowIOException"
)

// illegal is an argument that no server would take. It arrives as an IllegalArgument if the method declares one, and otherwise as an IOError.
func illegal(format string, args ...any) error { return op.Errorf(illegalArgument, format, args...) }

// declaredError is one of the interface's own exceptions, with no Java class behind it.
type declaredError struct {
	field   int16
	message string
}

func (e declaredError) Error() string { return e.message }

// failed returns the reply for an error. Its message starts with the Java class, which is what HBase's users look for.
func (m method) failed(err error) outcome {
	class := op.ClassOf(err)
	field, message := ioErrorField, string(class)+": "+err.Error()
	if own, is := errors.AsType[declaredError](err); is {
		field, message = own.field, own.message
	} else if class == illegalArgument && m.declares >= illegalArgumentField {
		field = illegalArgumentField
	}
	if field > m.declares {
		return outcome{failure: thrift.NewTApplicationException(thrift.INTERNAL_ERROR, message)}
	}
	return outcome{field: field, value: record(func(e *encoder) {
		e.binaryField(1, []byte(strings.ToValidUTF8(message, "?")))
		if field == ioErrorField {
			e.boolField(2, class.Retried())
		}
	})}
}
