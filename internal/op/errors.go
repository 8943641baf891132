package op

import (
	"errors"
	"fmt"
	"strings"
)

// Class is the Java exception that a client sees. Clients act on the name: they give up on a subclass of
// DoNotRetryIOException and retry any other IOException, so bad input must never get a retried class.
type Class string

const hbase = "org.apache.hadoop.hbase."

// Classes that a client retries.
const (
	IO                  Class = "java.io.IOException"
	NotServingRegion    Class = hbase + "NotServingRegionException"
	RegionTooBusy       Class = hbase + "RegionTooBusyException"
	CallQueueTooBig     Class = hbase + "CallQueueTooBigException"
	MultiResultTooLarge Class = hbase + "MultiActionResultTooLarge"
	RegionOpening       Class = hbase + "exceptions.RegionOpeningException"
	RegionMoved         Class = hbase + "exceptions.RegionMovedException"
	ServerNotRunningYet Class = hbase + "ipc.ServerNotRunningYetException"
	WrongRegion         Class = hbase + "regionserver.WrongRegionException"
)

// Classes after which a client reopens its scanner.
const (
	UnknownScanner    Class = hbase + "UnknownScannerException"
	ScannerOutOfOrder Class = hbase + "exceptions.OutOfOrderScannerNextException"
	ScannerReset      Class = hbase + "exceptions.ScannerResetException"
)

// Final classes. Those of schema changes are in admin_errors.go.
const (
	DoNotRetry        Class = hbase + "DoNotRetryIOException"
	TableNotFound     Class = hbase + "TableNotFoundException"
	TableNotEnabled   Class = hbase + "TableNotEnabledException"
	FailedSanityCheck Class = hbase + "exceptions.FailedSanityCheckException"
	UnknownProtocol   Class = hbase + "exceptions.UnknownProtocolException"
	RequestTooBig     Class = hbase + "exceptions.RequestTooBigException"
	CorruptHFile      Class = hbase + "io.hfile.CorruptHFileException"
	NoSuchFamily      Class = hbase + "regionserver.NoSuchColumnFamilyException"
	RowTooBig         Class = hbase + "client.RowTooBigException"
	AccessDenied      Class = hbase + "security.AccessDeniedException"
)

// Retried reports whether a client repeats a call that failed with the class.
func (c Class) Retried() bool {
	switch c {
	case IO, NotServingRegion, RegionTooBusy, CallQueueTooBig, MultiResultTooLarge,
		RegionOpening, RegionMoved, ServerNotRunningYet, WrongRegion:
		return true
	default:
		return false
	}
}

// Short returns the class's name without its package.
func (c Class) Short() string { return string(c[strings.LastIndexByte(string(c), '.')+1:]) }

// Error is a failure with the class that HBase gives it.
type Error struct {
	Class Class
	cause error
}

// Errorf returns an *Error. The format may wrap a cause with %w.
func Errorf(class Class, format string, args ...any) error {
	return &Error{class, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// ClassOf returns the class of the outermost *Error in err's chain. Anything else is a fault of the server, and IO.
func ClassOf(err error) Class {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Class
	}
	return IO
}

// Unsupported is the refusal of something that Minke does not implement.
func Unsupported(what string) error {
	return Errorf(DoNotRetry, "Minke does not support %s", what)
}

// ErrWouldBlock means that a call with NoWait set has changed nothing, and must be repeated without it.
// No client ever sees it.
var ErrWouldBlock = errors.New("the call would block")
