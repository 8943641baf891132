package rowfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

// RawBytes is the encoding of a file whose bytes are stored whatever they are.
const RawBytes = "bytes"

// ReadOptions says how lines become rows.
type ReadOptions struct {
	Dialect
	// Encoding is a character set's name or RawBytes. The default is UTF-8, or UTF-16 after a byte-order mark.
	Encoding string
	// SkipLines is the number of lines before the header or the data.
	SkipLines int
	// Columns names the fields, as ImportTsv's list does. Without it the first line names them.
	Columns []string
	// Header, if set beside Columns, says whether the first line is a header, where otherwise its text decides.
	Header *bool
	// Key is the name of the field with the row key, and Family the family of names that have none.
	Key, Family string
	// Trim drops spaces around fields that are not quoted, and SkipEmpty stores no cell for an empty value.
	Trim, SkipEmpty bool
	// Timestamp is for cells that do not state one.
	Timestamp int64
}

// BadLine is a line that gives no row. Reading can go on after it.
type BadLine struct {
	File string
	Line int
	// Text is the line with its end, valid until the next read.
	Text  []byte
	Cause error
}

func (e *BadLine) Error() string { return fmt.Sprintf("%s, line %d: %v", e.File, e.Line, e.Cause) }
func (e *BadLine) Unwrap() error { return e.Cause }

// Skipped counts the lines that held no data.
type Skipped struct {
	// Headers is the lines that repeated the column names, and Empty those that had a row key and no value.
	Blank, Headers, Empty int64
}

// Reader reads the rows of one file.
type Reader struct {
	// Header is the text of the line that names the columns, once it has been read.
	Header  []byte
	Skipped Skipped
	// Notes is what the user should check, though it stopped nothing.
	Notes []string

	name    string
	options ReadOptions
	lines   *bufio.Scanner
	splitter
	line, nextLine int
	totalsLine     int // the last row's line, if it looks like a spreadsheet's totals
	row            builder
	// parse builds the current record's row. It returns false for a header.
	parse func() (isData bool, err error)
}

// fatal marks a fault that every line would have.
type fatal struct{ error }

// sampleSize is how much of a file's start decides its line ends and separator.
const sampleSize = 64 << 10

// NewReader returns a reader of rows for a table. The name is for messages, and may suggest the format.
func NewReader(in io.Reader, name string, table *schema.Table, options ReadOptions) (*Reader, error) {
	decoded, err := decode(in, options.Encoding)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(decoded, sampleSize)
	sample, err := buffered.Peek(sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := &Reader{name: name, options: options, nextLine: 1, row: builder{table: table, skipEmpty: options.SkipEmpty}}
	if err := r.skipPreamble(buffered, sample); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if sample, err = buffered.Peek(sampleSize); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := r.chooseFormat(sample); err != nil {
		return nil, err
	}
	r.lines = bufio.NewScanner(buffered)
	r.lines.Buffer(make([]byte, 4*sampleSize), MaxLine)
	r.lines.Split(r.split)
	return r, nil
}

func decode(in io.Reader, encoding string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding == RawBytes {
		return in, nil
	}
	if encoding != "" {
		known, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("%q is not an encoding such as windows-1252, shift_jis, utf-16le or %s", encoding, RawBytes)
		}
		if known != unicode.UTF8 {
			decoder = known.NewDecoder()
		}
	}
	return transform.NewReader(bufio.NewReaderSize(in, sampleSize), unicode.BOMOverride(decoder)), nil
}

// skipPreamble reads past the lines to skip, and past one in which Excel is told the separator.
func (r *Reader) skipPreamble(in *bufio.Reader, sample []byte) error {
	if r.lineEnd = '\n'; bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(sample[:max(0, len(sample)-1)], '\r') >= 0 {
		r.lineEnd = '\r'
	}
	skip := r.options.SkipLines
	first, _, _ := bytes.Cut(sample, []byte{r.lineEnd})
	if named, found := bytes.CutPrefix(withoutLineEnd(first), []byte("sep=")); found && len(named) == 1 {
		r.options.Separator, skip = cmp.Or(r.options.Separator, named[0]), max(skip, 1)
	}
	for r.nextLine <= skip {
		switch _, err := in.ReadSlice(r.lineEnd); {
		case err == nil:
			r.nextLine++
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return nil
}

// chooseFormat fills in what the options and the name leave open, from the first line that is not blank.
func (r *Reader) chooseFormat(sample []byte) error {
	o := &r.options
	first, _, _ := bytes.Cut(bytes.TrimLeft(sample, " \r\n"), []byte{r.lineEnd})
	first = withoutLineEnd(first)
	stated := o.Format != ""
	if o.Format = cmp.Or(o.Format, FormatOf(r.name)); o.Format == "" && len(o.Columns) == 0 && bytes.HasPrefix(first, []byte("{")) {
		o.Format = JSONL
	}
	if o.Format == JSONL {
		if len(o.Columns) > 0 {
			return errors.New("JSON Lines names its own columns: leave out --columns, and see --key and --family")
		}
		r.parse = newObjects(r).parse
		return nil
	}
	// A row needs two fields, so a first line without the usual separator must have another.
	if o.Separator == 0 && bytes.IndexByte(first, o.separator()) < 0 && (o.Format != TSV || !stated) {
		most := 0
		for _, candidate := range []byte(",;\t|") {
			if count := bytes.Count(first, []byte{candidate}); count > most {
				o.Separator, most = candidate, count
			}
		}
		if !stated && (o.Separator == ',' || o.Separator == ';') {
			o.Format = CSV
		}
	}
	r.separator, r.trim = o.separator(), o.Trim
	r.quoted = o.Format == CSV || !stated && allQuoted(first, r.separator)
	parser, err := newDelimited(r)
	r.parse = parser.parse
	return err
}

func allQuoted(line []byte, separator byte) bool {
	for field := range bytes.SplitSeq(line, []byte{separator}) {
		if len(field) < 2 || field[0] != '"' || field[len(field)-1] != '"' {
			return false
		}
	}
	return true
}

// Next returns the cells of the next row, in the file's order and valid until the next call.
// After the last it returns io.EOF. Only after a *BadLine may it be called again.
func (r *Reader) Next() (cell.Block, error) {
	for r.lines.Scan() {
		text := r.lines.Bytes()
		r.line = r.nextLine
		r.nextLine += bytes.Count(text, []byte{r.lineEnd})
		if r.blank() {
			r.Skipped.Blank++
			continue
		}
		isData, err := r.readRecord(text)
		switch {
		case err != nil:
			return nil, r.failure(text, err)
		case isData && len(r.row.cells) > 0:
			if r.totalsLine = 0; r.options.Format != JSONL && isTotals(r.fields[0]) {
				r.totalsLine = r.line
			}
			return r.row.cells, nil
		case isData:
			r.Skipped.Empty++
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s, line %d: the line is longer than %d MiB, or has a quote that is never closed", r.name, r.nextLine, MaxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s, line %d: %w", r.name, r.nextLine, err)
	}
	if r.totalsLine != 0 {
		r.note(r.totalsLine, "the last row looks like a spreadsheet's totals, and is loaded like any other")
	}
	return nil, io.EOF
}

func isTotals(field []byte) bool {
	return len(field) > 0 && strings.ContainsRune("TtGgSs", rune(field[0])) && isName(bytes.TrimSuffix(field, []byte(":")), "total", "totals", "grand total", "sum")
}

func (r *Reader) note(line int, text string) {
	r.Notes = append(r.Notes, fmt.Sprintf("%s, line %d: %s", r.name, line, text))
}

func (r *Reader) readRecord(text []byte) (isData bool, err error) {
	r.row.cells = r.row.cells[:0]
	if r.options.Encoding != RawBytes && !utf8.Valid(text) {
		r.fault = fmt.Errorf("the text is not UTF-8; name its encoding, as in --encoding windows-1252, or store it as it is with --encoding %s", RawBytes)
	}
	return r.parse()
}

func (r *Reader) failure(text []byte, cause error) error {
	_, isFatal := errors.AsType[fatal](cause)
	if bytes.HasPrefix(text, []byte("```")) {
		cause = errors.New("this is a Markdown code fence, not data; remove it")
	}
	if isFatal {
		return fmt.Errorf("%s, line %d: %w", r.name, r.line, cause)
	}
	return &BadLine{File: r.name, Line: r.line, Text: text, Cause: cause}
}
