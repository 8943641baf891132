package model

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
)

// Document is a reply other than cells, in every format.
type Document struct {
	root    string
	members object
	text    string
	message proto.Message
}

// object is a JSON object or an XML element. In XML a list is a series of elements, and a single value an attribute.
type object []member

type member struct {
	name  string
	value any
}

// wrapped is a list that in XML has an element of its own around its items.
type wrapped struct {
	itemName string
	items    []any
}

// entries is a map, whose keys in XML are text and not names.
type entries object

// decimal is a number that keeps its point, as Java writes it.
type decimal float64

// Encode returns the document in a format.
func (d Document) Encode(format Format) ([]byte, error) {
	switch format {
	case Text:
		return []byte(d.text), nil
	case JSON:
		return json.Marshal(d.members, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	case XML:
		out := bytes.NewBufferString(xmlHeader)
		writeXML(out, d.root, d.members)
		return out.Bytes(), nil
	}
	return proto.Marshal(d.message)
}

func (o object) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, m := range o {
		if err := out.WriteToken(jsontext.String(m.name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(out, m.value); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndObject)
}

func (w wrapped) MarshalJSONTo(out *jsontext.Encoder) error { return json.MarshalEncode(out, w.items) }
func (e entries) MarshalJSONTo(out *jsontext.Encoder) error { return object(e).MarshalJSONTo(out) }
func (d decimal) MarshalJSON() ([]byte, error)              { return []byte(d.String()), nil }

func (d decimal) String() string {
	text := strconv.FormatFloat(float64(d), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func writeXML(out *bytes.Buffer, name string, value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			writeXML(out, name, item)
		}
	case wrapped:
		writeXML(out, name, object{{v.itemName, v.items}})
	case entries:
		writeXML(out, name, wrapped{"entry", list(v, func(m member) object {
			return object{{"key", []any{m.name}}, {"value", []any{m.value}}}
		})})
	case object:
		writeElement(out, name, v)
	default:
		fmt.Fprintf(out, "<%s>%s</%[1]s>", name, escapeXML(v))
	}
}

func writeElement(out *bytes.Buffer, name string, members object) {
	var children object
	out.WriteString("<" + name)
	for _, m := range members {
		switch m.value.(type) {
		case []any, wrapped, entries:
			children = append(children, m)
		default:
			if m.value != nil && isAttributeName(m.name) {
				fmt.Fprintf(out, ` %s="%s"`, m.name, escapeXML(m.value))
			}
		}
	}
	out.WriteByte('>')
	for _, child := range children {
		writeXML(out, child.name, child.value)
	}
	out.WriteString("</" + name + ">")
}

// isAttributeName keeps the names that users give their attributes from becoming markup.
func isAttributeName(name string) bool {
	for i, r := range name {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsDigit(r) && r != '.' && r != '-') {
			return false
		}
	}
	return name != "" && name != "xmlns"
}

func escapeXML(value any) string {
	if raw, isBytes := value.([]byte); isBytes {
		return base64.StdEncoding.EncodeToString(raw)
	}
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, fmt.Append(nil, value)) // A Builder takes every write.
	return escaped.String()
}
