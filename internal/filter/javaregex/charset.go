package javaregex

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"
)

// decodeFunc returns a value as valid UTF-8: the value itself, or bytes written to scratch.
type decodeFunc func(scratch *[]byte, value []byte) []byte

func decoderFor(charset string) (decodeFunc, error) {
	switch strings.ToUpper(charset) {
	case "", "UTF-8", "UTF8":
		return decodeUTF8, nil
	case "ISO-8859-1", "ISO8859_1", "ISO8859-1":
		return decodeLatin1, nil
	case "ASCII":
		charset = "US-ASCII"
	case "GB2312":
		charset = "GBK"
	}
	known, err := ianaindex.IANA.Encoding(charset)
	if err != nil || known == nil {
		return nil, fmt.Errorf("the charset %.40q is not supported", charset)
	}
	decoder := known.NewDecoder()
	return func(scratch *[]byte, value []byte) []byte {
		// These decoders replace what is malformed, as Java's do, and so never fail.
		*scratch, _, _ = transform.Append(decoder, (*scratch)[:0], value)
		return *scratch
	}, nil
}

func isASCII(text []byte) bool {
	for _, b := range text {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func decodeLatin1(scratch *[]byte, value []byte) []byte {
	if isASCII(value) {
		return value
	}
	text := (*scratch)[:0]
	for _, b := range value {
		text = utf8.AppendRune(text, rune(b))
	}
	*scratch = text
	return text
}

func decodeUTF8(scratch *[]byte, value []byte) []byte {
	if utf8.Valid(value) {
		return value
	}
	text := (*scratch)[:0]
	for len(value) > 0 {
		r, size := DecodeRune(value)
		text, value = utf8.AppendRune(text, r), value[size:]
	}
	*scratch = text
	return text
}

// DecodeRune is utf8.DecodeRune with Java's reading of malformed bytes: a sequence that is cut short
// or encodes a surrogate is one U+FFFD, and not one for each byte.
func DecodeRune(text []byte) (rune, int) {
	r, size := utf8.DecodeRune(text)
	if r != utf8.RuneError || size != 1 {
		return r, size
	}
	if text[0] == 0xED {
		for size < min(3, len(text)) && !utf8.RuneStart(text[size]) {
			size++
		}
		return r, size
	}
	for size < len(text) && !utf8.FullRune(text[:size+1]) {
		size++
	}
	return r, size
}
