package rowfile

import (
	"bytes"
	"errors"
)

var (
	errUnclosedQuote = errors.New("a quoted field is never closed")
	errAfterQuote    = errors.New(`a quoted field goes on after its closing quote; a quote inside it must be doubled, as ""`)
	errSpacedQuote   = errors.New("a field has spaces before its opening quote; --trim drops them")
)

// splitter cuts bytes into records, and records into fields. A record is a line, unless a quoted field goes on.
type splitter struct {
	separator byte // or zero, to leave records whole
	lineEnd   byte
	quoted    bool
	trim      bool

	// What the last record held. Fields point into it or into unquoted.
	fields   [][]byte
	fault    error
	unquoted []byte
}

// split is a bufio.SplitFunc. A record comes with its line end.
func (s *splitter) split(data []byte, atEOF bool) (advance int, record []byte, err error) {
	end := s.endOfLine(data, 0, atEOF)
	if end <= 0 {
		return 0, nil, nil
	}
	s.fields, s.fault, s.unquoted = s.fields[:0], nil, s.unquoted[:0]
	if !s.quoted || bytes.IndexByte(data[:end], '"') < 0 {
		s.splitPlain(withoutLineEnd(data[:end]))
	} else if end = s.splitQuoted(data, end, atEOF); end < 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// endOfLine returns the offset after the line end that follows from, or -1 if more data is needed.
func (s *splitter) endOfLine(data []byte, from int, atEOF bool) int {
	if at := bytes.IndexByte(data[from:], s.lineEnd); at >= 0 {
		return from + at + 1
	} else if atEOF {
		return len(data)
	}
	return -1
}

func withoutLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

func (s *splitter) splitPlain(line []byte) {
	for s.separator != 0 {
		at := bytes.IndexByte(line, s.separator)
		if at < 0 {
			break
		}
		s.addPlain(line[:at])
		line = line[at+1:]
	}
	s.addPlain(line)
}

func (s *splitter) addPlain(field []byte) {
	if s.trim {
		field = bytes.Trim(field, " ")
	}
	s.fields = append(s.fields, field)
}

// splitQuoted returns the end of the record whose first line ends at firstEnd, or -1 if more data is needed.
func (s *splitter) splitQuoted(data []byte, firstEnd int, atEOF bool) int {
	for at, end := 0, firstEnd; ; at++ {
		rest := withoutLineEnd(data[at:end])
		spaces := s.leadingSpaces(rest)
		if spaces == len(rest) || rest[spaces] != '"' {
			field, _, more := bytes.Cut(rest, []byte{s.separator})
			if s.addPlain(field); !more {
				return end
			}
			at += len(field)
			continue
		}
		if spaces > 0 && !s.trim {
			s.fault = errSpacedQuote
		}
		if at = s.addQuoted(data, at+spaces+1); at < 0 && atEOF {
			// No later line has a quote, so each is a record of its own.
			s.fault = errUnclosedQuote
			return firstEnd
		}
		if at < 0 {
			return -1
		}
		if at >= end {
			if end = s.endOfLine(data, at, atEOF); end < 0 {
				return -1
			}
		}
		rest = withoutLineEnd(data[at:end])
		if spaces = s.leadingSpaces(rest); spaces == len(rest) {
			return end
		}
		if at += spaces; rest[spaces] != s.separator {
			s.fault = errAfterQuote
			return end
		}
	}
}

func (s *splitter) leadingSpaces(text []byte) int {
	if s.separator == ' ' {
		return 0
	}
	return len(text) - len(bytes.TrimLeft(text, " "))
}

// addQuoted adds the field that starts at from, and returns the offset after its closing quote, or -1.
func (s *splitter) addQuoted(data []byte, from int) int {
	start := len(s.unquoted)
	for {
		quote := bytes.IndexByte(data[from:], '"')
		if quote < 0 {
			return -1
		}
		s.unquoted = append(s.unquoted, data[from:from+quote]...)
		if from += quote + 1; from == len(data) || data[from] != '"' {
			s.fields = append(s.fields, s.unquoted[start:])
			return from
		}
		s.unquoted = append(s.unquoted, '"')
		from++
	}
}

// blank reports whether the last record held nothing but separators and spaces.
func (s *splitter) blank() bool {
	for _, field := range s.fields {
		if len(bytes.TrimSpace(field)) > 0 {
			return false
		}
	}
	return s.fault == nil
}
