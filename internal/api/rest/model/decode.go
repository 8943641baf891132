package model

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/charmap"
)

// maxXMLDepth is far above that of any model, and bounds what skipping an unknown element costs.
const maxXMLDepth = 32

func decodeJSON(body []byte, into any) error {
	return json.Unmarshal(body, into, json.RejectUnknownMembers(true), jsontext.AllowDuplicateNames(true))
}

// decodeXML never expands an entity that the document declares.
func decodeXML(body []byte, into any) error {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if !strings.EqualFold(charset, "ISO-8859-1") && !strings.EqualFold(charset, "US-ASCII") {
			return nil, errors.New("use UTF-8")
		}
		return charmap.ISO8859_1.NewDecoder().Reader(input), nil
	}
	return xml.NewTokenDecoder(&shallowXML{decoder: decoder}).Decode(into)
}

type shallowXML struct {
	decoder *xml.Decoder
	depth   int
}

func (s *shallowXML) Token() (xml.Token, error) {
	token, err := s.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > maxXMLDepth {
			return nil, fmt.Errorf("the XML is nested more than %d deep", maxXMLDepth)
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}

// decodeBase64 takes text with or without padding, as Java does. It never returns nil.
func decodeBase64(unpadded *base64.Encoding, text string) ([]byte, error) {
	decoded, err := unpadded.AppendDecode([]byte{}, []byte(strings.TrimRight(text, "=")))
	if err != nil {
		return nil, fmt.Errorf("%.100q is not base64", text)
	}
	return decoded, nil
}

// Bytes travel in base64. They are nil if they were left out.
type Bytes []byte

func (b *Bytes) fromXML(text string) (err error) {
	*b, err = decodeBase64(base64.RawStdEncoding, strings.Join(strings.Fields(text), ""))
	return err
}

// UnmarshalXMLAttr reads an attribute.
func (b *Bytes) UnmarshalXMLAttr(attribute xml.Attr) error { return b.fromXML(attribute.Value) }

// UnmarshalXML reads an element's text.
func (b *Bytes) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	var text string
	if err := decoder.DecodeElement(&text, &start); err != nil {
		return err
	}
	return b.fromXML(text)
}

// Number is an optional integer, which JSON may also give in quotes.
type Number struct {
	value int64
	given bool
}

func optional[N int32 | int64](n *N) Number {
	if n == nil {
		return Number{}
	}
	return Number{int64(*n), true}
}

// Or returns the number, or a default if there is none.
func (n Number) Or(otherwise int64) int64 {
	if n.given {
		return n.value
	}
	return otherwise
}

// UnmarshalText reads decimal digits.
func (n *Number) UnmarshalText(text []byte) error {
	value, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64)
	if err != nil {
		return fmt.Errorf("%.100q is not a whole number", text)
	}
	*n = Number{value, true}
	return nil
}

// UnmarshalJSON reads a number, a string or null.
func (n *Number) UnmarshalJSON(value []byte) error {
	if string(value) == "null" {
		return nil
	}
	return n.UnmarshalText(bytes.Trim(value, `"`))
}

// scalar is text, which JSON may also give as a number or a truth value.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	switch jsontext.Value(value).Kind() {
	case '{', '[', '"', 'n':
		return decodeJSON(value, (*string)(s))
	}
	*s = scalar(value)
	return nil
}

func (s scalar) truthOr(otherwise bool) bool {
	if s == "" {
		return otherwise
	}
	return strings.EqualFold(string(s), "true") || s == "1"
}
