package thrift

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"
)

// value is what a method returns. The zero value is void.
type value struct {
	kind  thrift.TType
	write func(e *encoder)
}

// encoder writes a reply to memory, which cannot fail: that is why every error of the protocol is dropped.
type encoder struct {
	protocol thrift.TProtocol
	scratch  []byte
}

func (e *encoder) message(name string, sequence int32, result outcome) {
	ctx := context.Background()
	if result.failure != nil {
		_ = e.protocol.WriteMessageBegin(ctx, name, thrift.EXCEPTION, sequence)
		_ = result.failure.Write(ctx, e.protocol)
		return
	}
	_ = e.protocol.WriteMessageBegin(ctx, name, thrift.REPLY, sequence)
	e.begin()
	if result.value.write != nil {
		e.field(result.field, result.value.kind)
		result.value.write(e)
	}
	e.end()
}

// begin and end enclose the fields of a structure.
func (e *encoder) begin() { _ = e.protocol.WriteStructBegin(context.Background(), "") }

func (e *encoder) end() {
	_ = e.protocol.WriteFieldStop(context.Background())
	_ = e.protocol.WriteStructEnd(context.Background())
}

// Neither protocol marks the end of a field, a list or a map.
func (e *encoder) field(id int16, kind thrift.TType) {
	_ = e.protocol.WriteFieldBegin(context.Background(), "", kind, id)
}

func (e *encoder) list(kind thrift.TType, length int) {
	_ = e.protocol.WriteListBegin(context.Background(), kind, length)
}

// dictionary starts a map whose keys are bytes.
func (e *encoder) dictionary(kind thrift.TType, length int) {
	_ = e.protocol.WriteMapBegin(context.Background(), thrift.STRING, kind, length)
}

func (e *encoder) binary(b []byte) { _ = e.protocol.WriteBinary(context.Background(), b) }
func (e *encoder) bool(b bool)     { _ = e.protocol.WriteBool(context.Background(), b) }
func (e *encoder) byte(n int8)     { _ = e.protocol.WriteByte(context.Background(), n) }
func (e *encoder) int32(n int32)   { _ = e.protocol.WriteI32(context.Background(), n) }
func (e *encoder) int64(n int64)   { _ = e.protocol.WriteI64(context.Background(), n) }

func (e *encoder) binaryField(id int16, b []byte) {
	e.field(id, thrift.STRING)
	e.binary(b)
}

func (e *encoder) boolField(id int16, b bool) {
	e.field(id, thrift.BOOL)
	e.bool(b)
}

func (e *encoder) int64Field(id int16, n int64) {
	e.field(id, thrift.I64)
	e.int64(n)
}

func boolean(b bool) value  { return value{thrift.BOOL, func(e *encoder) { e.bool(b) }} }
func integer(n int32) value { return value{thrift.I32, func(e *encoder) { e.int32(n) }} }
func long(n int64) value    { return value{thrift.I64, func(e *encoder) { e.int64(n) }} }
func text(s string) value   { return value{thrift.STRING, func(e *encoder) { e.binary([]byte(s)) }} }

// generated is a structure of the .thrift files.
func generated(s thrift.TStruct) value {
	return value{thrift.STRUCT, func(e *encoder) { _ = s.Write(context.Background(), e.protocol) }}
}

// record is a structure whose fields are written by a function.
func record(fields func(e *encoder)) value {
	return value{thrift.STRUCT, func(e *encoder) {
		e.begin()
		fields(e)
		e.end()
	}}
}

// listOf is a list of the items, each converted to a value of the kind.
func listOf[T any](kind thrift.TType, items []T, convert func(T) value) value {
	return value{thrift.LIST, func(e *encoder) {
		e.list(kind, len(items))
		for _, item := range items {
			convert(item).write(e)
		}
	}}
}

// mapOf is a map with an entry for each of the items.
func mapOf[T any](kind thrift.TType, items []T, convert func(T) (string, value)) value {
	return value{thrift.MAP, func(e *encoder) {
		e.dictionary(kind, len(items))
		for _, item := range items {
			key, entry := convert(item)
			e.binary([]byte(key))
			entry.write(e)
		}
	}}
}

// constant is a method that always has the same answer.
func constant(answer value) func(*call) (value, error) {
	return func(*call) (value, error) { return answer, nil }
}

// void is a method that returns nothing.
func void(run func(*call) error) func(*call) (value, error) {
	return func(c *call) (value, error) { return value{}, run(c) }
}
