package rest

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/minkedb/minke/internal/api/rest/model"
	"github.com/minkedb/minke/internal/op"
)

const (
	// maxCellsBody and maxOtherBody bound a body once it is unzipped.
	maxCellsBody = 64 << 20
	maxOtherBody = 4 << 20
	// otherBodyGrowth is how many times its size a schema or a scanner is charged.
	otherBodyGrowth = 32
)

// readBody returns the format and the bytes of the body, which last until the reply has been sent.
func (x *exchange) readBody(formats []model.Format, limit int) (model.Format, []byte, error) {
	contentType := x.request.Header.Get("Content-Type")
	format := cmp.Or(model.FormatOf(contentType), model.Binary)
	if !slices.Contains(formats, format) && (contentType != "" || x.request.ContentLength != 0) {
		return "", nil, refuse(http.StatusUnsupportedMediaType, "the Content-Type must be one of %s", formats)
	}
	if x.request.ContentLength > int64(limit) {
		return "", nil, tooLarge(limit)
	}
	var source io.Reader = x.request.Body
	switch encoding := strings.ToLower(x.request.Header.Get("Content-Encoding")); {
	case strings.Contains(encoding, "gzip"):
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return "", nil, badRequest("the body is not gzip: %w", err)
		}
		source = unzipped
	case encoding == "deflate" || encoding == "br" || encoding == "zstd":
		return "", nil, refuse(http.StatusUnsupportedMediaType, "the only Content-Encoding is gzip")
	}
	err := x.readAll(source, limit)
	return format, x.body, err
}

// readAll grows the buffer only as bytes arrive, so that a declared length costs nothing.
func (x *exchange) readAll(source io.Reader, limit int) error {
	for x.body = x.body[:0]; ; {
		if len(x.body) == cap(x.body) {
			size := min(max(2*len(x.body), freeBytes), limit+1)
			if err := x.charge(op.Requests, size); err != nil {
				return err
			}
			x.body = append(make([]byte, 0, size), x.body...)
			if err := http.NewResponseController(x.writer).SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
				return err
			}
		}
		n, err := source.Read(x.body[len(x.body):cap(x.body)])
		switch x.body = x.body[:len(x.body)+n]; {
		case len(x.body) > limit:
			return tooLarge(limit)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return badRequest("cannot read the body: %w", err)
		}
	}
}

func tooLarge(limit int) error {
	return refuse(http.StatusRequestEntityTooLarge, "the limit for this body is %d MiB", limit>>20)
}

// readDocument reads a body other than cells.
func (x *exchange) readDocument() (model.Format, []byte, error) {
	format, body, err := x.readBody(cellFormats, maxOtherBody)
	if err == nil {
		err = x.charge(op.Requests, otherBodyGrowth*len(body))
	}
	return format, body, err
}

// numbers reads numeric query parameters, and keeps the first error.
type numbers struct {
	x *exchange
	// status is that of a parameter that is no number. HBase's scans answer 404.
	status int
	err    error
}

func (n *numbers) read(name string, bits int, otherwise int64) int64 {
	text := n.x.query.Get(name)
	if text == "" {
		return otherwise
	}
	value, err := strconv.ParseInt(text, 10, bits)
	if err != nil && n.err == nil {
		n.err = refuse(n.status, "the parameter %s must be a whole number of at most %d bits, not %.100q", name, bits, text)
	}
	return value
}

func (n *numbers) int(name string, otherwise int64) int { return int(n.read(name, 32, otherwise)) }

func (x *exchange) flag(name string, otherwise bool) bool {
	if text := x.query.Get(name); text != "" {
		return strings.EqualFold(text, "true")
	}
	return otherwise
}

func (x *exchange) rowSpec(path string) (model.RowSpec, error) {
	spec, err := model.ParseRowSpec(path, cmp.Or(x.request.Header.Get("Encoding"), x.query.Get("e")))
	return spec, invalid(err)
}

func (x *exchange) filter() (op.Filter, error) {
	filter, err := model.ParseFilter(x.query.Get("filter"), x.query.Get("filter_b64"))
	return filter, invalid(err)
}
