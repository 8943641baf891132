package shell

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/minkedb/minke/internal/shell/ruby"
)

// printer writes either HBase's layout or JSON Lines. Write errors stay in the buffer until flush.
type printer struct {
	buffer *bufio.Writer
	// errors takes errors in place of the output, if it is set.
	errors   io.Writer
	json     bool
	terminal *Terminal
	// indent is the width of the first of two columns. Only a terminal has one.
	indent int
	// notes are the messages of the running command, kept for its closing object.
	notes []string
	// midLine is set after a script's own output that did not end in a newline.
	midLine bool
}

func newPrinter(config Config) *printer {
	p := &printer{buffer: bufio.NewWriterSize(config.Stdout, 32<<10), json: config.JSON, terminal: config.Terminal}
	if config.StopOnError && !config.JSON {
		p.errors = config.Stderr
	}
	return p
}

func (p *printer) flush() error {
	if p.midLine && p.terminal != nil { // The prompt would overwrite it.
		p.layout("")
	}
	return p.buffer.Flush()
}

// Write takes a script's own output.
func (p *printer) Write(text []byte) (int, error) {
	if p.json {
		p.record("output", string(text))
	} else if len(text) > 0 {
		p.buffer.Write(text)
		p.midLine = text[len(text)-1] != '\n'
	}
	return len(text), p.buffer.Flush()
}

// layout writes a line that JSON has no use for.
func (p *printer) layout(line string) {
	if !p.json {
		p.buffer.WriteString(line)
		p.buffer.WriteByte('\n')
		p.midLine = false
	}
}

// record writes an object that only JSON has, given as names and values in turn.
func (p *printer) record(fields ...any) {
	if p.json {
		p.buffer.WriteString(ruby.JSON(hashOf(fields...)) + "\n")
	}
}

func hashOf(fields ...any) *ruby.Hash {
	object := &ruby.Hash{}
	for i := 0; i < len(fields); i += 2 {
		object.Set(ruby.NewString(fields[i].(string)), toRuby(fields[i+1]))
	}
	return object
}

func toRuby(v any) ruby.Value {
	switch v := v.(type) {
	case string:
		return ruby.NewString(v)
	case []string:
		return ruby.Strings(v)
	case int:
		return int64(v)
	default:
		return v
	}
}

// note writes a message.
func (p *printer) note(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if p.layout(line); p.json {
		p.notes = append(p.notes, strings.TrimSpace(line))
	}
}

// list writes a heading, names and their number.
func (p *printer) list(heading string, names []string) {
	p.layout(heading)
	for _, name := range names {
		p.layout(name)
		p.record("name", name)
	}
	p.footer(len(names))
}

// heading starts two columns.
func (p *printer) heading(left, right string) {
	if p.terminal != nil {
		p.indent = min(p.terminal.width()/4, 32)
	}
	p.layout(fmt.Sprintf("%-*s  %s", p.indent, left, right))
}

// columns writes a row under a heading.
func (p *printer) columns(left, right []byte) {
	if p.json {
		return
	}
	p.buffer.WriteByte(' ')
	p.buffer.Write(left)
	if p.indent > 0 {
		p.buffer.WriteString(strings.Repeat(" ", max(0, p.indent-utf8.RuneCount(left))))
	}
	p.buffer.WriteByte(' ')
	p.buffer.Write(right)
	p.buffer.WriteByte('\n')
}

func (p *printer) footer(rows int) { p.layout(fmt.Sprintf("%d row(s)", rows)) }

// finish closes a command's output.
func (p *printer) finish(name string, result ruby.Value, succeeded bool, took time.Duration) {
	p.layout(fmt.Sprintf("Took %.4f seconds", took.Seconds()))
	if succeeded {
		p.record("command", name, "result", result, "messages", p.notes, "seconds", float64(took.Microseconds())/1e6)
	}
	p.notes = nil
	_ = p.buffer.Flush() // The next statement's flush reports it.
}

// failure writes an error, with its hint on a second line.
func (p *printer) failure(message, hint string, at ruby.Position) {
	message, _, _ = strings.Cut(message, "\n")
	p.record("error", message, "hint", hint, "line", at.Line, "column", at.Column)
	if p.midLine {
		p.layout("")
	}
	text := strings.TrimRight("ERROR: "+message+"\n"+hint, " \n")
	if p.errors == nil {
		p.layout(text)
		return
	}
	_ = p.buffer.Flush() // It only keeps the two streams in order.
	fmt.Fprintln(p.errors, text)
}
