package filter

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/minkedb/minke/internal/filter/javaregex"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// maxRegexWeight bounds the memory of the compiled patterns of one filter tree.
const maxRegexWeight = 64 << 20

func orderOfMatch(matched bool) int {
	if matched {
		return 0
	}
	return 1
}

func newSubstring(_ *decoder, m *filterpb.SubstringComparator) (Comparator, error) {
	operand := appendLower(nil, []byte(m.GetText()))
	var lower []byte
	return Comparator{operand, func(stored []byte) (int, error) {
		lower = appendLower(lower[:0], stored)
		return orderOfMatch(bytes.Contains(lower, operand)), nil
	}}, nil
}

// appendLower appends UTF-8 text in lower case. As in Java, a dotted I keeps its dot and a word ends in a final sigma.
func appendLower(dst, text []byte) []byte {
	for at := 0; at < len(text); {
		if c := text[at]; c < utf8.RuneSelf {
			if c-'A' <= 'Z'-'A' {
				c += 'a' - 'A'
			}
			dst = append(dst, c)
			at++
			continue
		}
		r, size := javaregex.DecodeRune(text[at:])
		switch {
		case r == 'İ':
			dst = append(dst, "i\u0307"...)
		case r == 'Σ' && endsWord(text[:at], text[at+size:]):
			dst = append(dst, "ς"...)
		default:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
		at += size
	}
	return dst
}

func endsWord(before, after []byte) bool {
	previous, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	return unicode.IsLetter(previous) && !unicode.IsLetter(next)
}

func newRegex(d *decoder, m *filterpb.RegexStringComparator) (Comparator, error) {
	flags := javaregex.Flags(m.GetFlags())
	switch engine := m.GetEngine(); {
	case engine == "JONI":
		// That engine takes three of the flags, folds case in all scripts, and ends lines only at \n.
		flags = flags&(javaregex.CaseInsensitive|javaregex.DotAll|javaregex.Multiline) | javaregex.UnicodeCase | javaregex.UnixLines
	case engine != "JAVA" && m.Engine != nil:
		return Comparator{}, fmt.Errorf("there is no engine %.40q", engine)
	}
	pattern, err := javaregex.Compile(m.GetPattern(), flags)
	if err != nil {
		return Comparator{}, err
	}
	if d.regexWeight += pattern.Weight(); d.regexWeight > maxRegexWeight {
		return Comparator{}, fmt.Errorf("the filter's patterns need more than %d MiB", maxRegexWeight>>20)
	}
	matcher, err := pattern.Matcher(m.GetCharset())
	if err != nil {
		return Comparator{}, err
	}
	return Comparator{[]byte(m.GetPattern()), func(stored []byte) (int, error) {
		found, err := matcher.Find(stored)
		if err != nil {
			return 0, op.Errorf(op.DoNotRetry, "RegexStringComparator: %w", err)
		}
		return orderOfMatch(found), nil
	}}, nil
}
