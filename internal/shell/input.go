package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/minkedb/minke/internal/shell/ruby"
)

// scriptLines reads UTF-8, or what a byte-order mark says; other bytes pass as they are.
// Lines end in LF or CRLF, or in CR if the input has no LF at all.
func scriptLines(r io.Reader) ruby.LineReader {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, ruby.MaxStatementBytes)
	sawLineFeed := false
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if sawLineFeed = sawLineFeed || bytes.IndexByte(data, '\n') >= 0; atEnd && !sawLineFeed {
			if line, _, found := bytes.Cut(data, []byte("\r")); found {
				return len(line) + 1, line, nil
			}
		}
		return bufio.ScanLines(data, atEnd)
	})
	return func(ruby.Pending) (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		}
		return "", cmp.Or(lines.Err(), io.EOF)
	}
}

// pastedPrompt matches hbase>, hbase:001:0>, hbase(main):002:1* and this shell's own.
var pastedPrompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(hbase|minke)(\(\w+\))?( ?>|(:\d+){1,2} ?[>*])`)
})

// withoutPrompts blanks the prompt of a line that was copied from a session, so that columns stay as they were.
func withoutPrompts(lines ruby.LineReader) ruby.LineReader {
	return func(pending ruby.Pending) (string, error) {
		line, err := lines(pending)
		if pending != ruby.RestOfString {
			size := len(pastedPrompt().FindString(line))
			line = strings.Repeat(" ", size) + line[size:]
		}
		return line, err
	}
}
