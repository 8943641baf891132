package rest

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/minkedb/minke/internal/api/scanners"
	"github.com/minkedb/minke/internal/op"
)

// refusal is an error that has its own status.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

// invalid blames an error on the request. It keeps nil.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return refusal{http.StatusBadRequest, err}
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	if errors.Is(err, scanners.ErrUnknown) {
		return http.StatusNotFound
	}
	switch op.ClassOf(err) {
	case op.TableNotFound, op.NoSuchFamily, op.NamespaceNotFound:
		return http.StatusNotFound
	case op.AccessDenied, op.NamespaceExists:
		return http.StatusForbidden
	case op.TableExists:
		return http.StatusNotModified
	case op.DoNotRetry, op.FailedSanityCheck, op.InvalidFamily, op.RowTooBig, op.Constraint:
		return http.StatusBadRequest
	default:
		return http.StatusServiceUnavailable
	}
}

func (x *exchange) fail(err error) {
	if x.started {
		// The status has left. Breaking the connection keeps the client from taking a part for the whole.
		panic(http.ErrAbortHandler)
	}
	status, cause := statusOf(err), err.Error()
	if known, ok := errors.AsType[*op.Error](err); ok {
		cause = string(known.Class) + ": " + cause
	}
	http.Error(x.writer, fmt.Sprintf("%s\r\n%.2000s\r", http.StatusText(status), cause), status)
}
