package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"unicode"
)

type interval struct{ low, high rune }

// set is a set of characters. Every class becomes one, so that no engine's own idea of a class or of
// case matters. It is tidy when its intervals are sorted and apart.
type set []interval

// ranges returns the set whose intervals are the successive pairs of characters in bounds.
func ranges(bounds string) set {
	var s set
	for runes := []rune(bounds); len(runes) > 0; runes = runes[2:] {
		s = append(s, interval{runes[0], runes[1]})
	}
	return s
}

func tables(list ...*unicode.RangeTable) set {
	var s set
	add := func(low, high, stride rune) {
		if stride == 1 {
			s = append(s, interval{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			s = append(s, interval{r, r})
		}
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s
}

func (s set) tidy() set {
	slices.SortFunc(s, func(a, b interval) int { return cmp.Compare(a.low, b.low) })
	merged := s[:0]
	for _, next := range s {
		if last := len(merged) - 1; last >= 0 && next.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, next.high)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s set) not() set {
	var rest set
	low := rune(0)
	for _, next := range s.tidy() {
		if next.low > low {
			rest = append(rest, interval{low, next.low - 1})
		}
		low = next.high + 1
	}
	if low <= unicode.MaxRune {
		rest = append(rest, interval{low, unicode.MaxRune})
	}
	return rest
}

func (s set) or(other set) set  { return append(s, other...) }
func (s set) and(other set) set { return s.not().or(other.not()).not() }

// folded returns the interval with the other cases of its letters: of ASCII ones only, unless everywhere.
func (i interval) folded(everywhere bool) set {
	s := set{i}
	for _, cased := range unicode.CaseRanges {
		for r := max(i.low, rune(cased.Lo)); r <= min(i.high, rune(cased.Hi)); r++ {
			if r > unicode.MaxASCII && !everywhere {
				return s
			}
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				if everywhere || other <= unicode.MaxASCII {
					s = append(s, interval{other, other})
				}
			}
		}
	}
	return s
}

// String writes the set in a syntax that both engines read alike.
func (s set) String() string {
	s = s.tidy()
	if len(s) == 0 {
		return `[^\x{0}-\x{10FFFF}]`
	}
	if len(s) == 1 && s[0].low == s[0].high {
		return fmt.Sprintf(`\x{%X}`, s[0].low)
	}
	text := []byte{'['}
	for _, i := range s {
		if text = fmt.Appendf(text, `\x{%X}`, i.low); i.high > i.low {
			text = fmt.Appendf(text, `-\x{%X}`, i.high)
		}
	}
	return string(append(text, ']'))
}
