package rowfile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxKnownNames bounds what is remembered of a file whose qualifiers are data.
const maxKnownNames = 10_000

// objects makes rows of JSON Lines. A line is flat, with a member per column, or exact, with a list of cells.
type objects struct {
	*Reader
	decoder jsontext.Decoder
	input   bytes.Buffer
	// text holds the decoded strings of the line.
	text           []byte
	members, inner []member

	names namer
	known map[string]*column
}

// member is a name, and a value that is decoded if it is a string and is JSON text otherwise.
type member struct {
	name, value []byte
	kind        jsontext.Kind
	column      *column
}

func newObjects(r *Reader) *objects {
	return &objects{Reader: r, names: namer{table: r.row.table, family: r.options.Family}, known: map[string]*column{}}
}

func (o *objects) parse() (isData bool, err error) {
	if o.fault != nil {
		return false, o.fault
	}
	o.text = o.text[:0]
	o.open(o.fields[0])
	switch o.decoder.PeekKind() {
	case '{':
	case '[':
		return false, errors.New("this is a JSON array, and JSON Lines has one object on each line; jq -c '.[]' converts it")
	default:
		return false, errors.New("the line is not a JSON object; JSON Lines has one on each line, and no comments")
	}
	if o.members, err = o.readObject(o.members[:0]); err != nil {
		return false, err
	}
	if len(bytes.TrimSpace(o.fields[0][o.decoder.InputOffset():])) > 0 {
		return false, errors.New("something follows the object; JSON Lines has one on each line, with no comma after it")
	}
	o.row.start(o.options.Timestamp)
	if cells := o.exactCells(); cells != nil {
		return true, o.buildExact(cells)
	}
	return true, o.buildFlat()
}

func (o *objects) open(text []byte) {
	o.input = *bytes.NewBuffer(text)
	o.decoder.Reset(&o.input)
}

func (o *objects) readObject(members []member) ([]member, error) {
	_, err := o.decoder.ReadToken()
	for err == nil && o.decoder.PeekKind() != '}' {
		var m member
		if m.name, _, err = o.readValue(); err == nil {
			m.value, m.kind, err = o.readValue()
		}
		members = append(members, m)
	}
	if err == nil {
		_, err = o.decoder.ReadToken()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return members, errors.New("the JSON object does not end on this line; jq -c . puts each on one")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return members, fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	return members, err
}

func (o *objects) readValue() ([]byte, jsontext.Kind, error) {
	value, err := o.decoder.ReadValue()
	start := len(o.text)
	if err == nil && value.Kind() == '"' {
		o.text, err = jsontext.AppendUnquote(o.text, value)
	} else {
		o.text = append(o.text, value...)
	}
	return o.text[start:], value.Kind(), err
}

func (o *objects) buildFlat() (err error) {
	if len(o.members) == 0 {
		return o.row.checkKey()
	}
	if o.names.key == "" {
		var names []string
		for _, m := range o.members {
			names = append(names, string(m.name))
		}
		if o.names.key, err = findKey(names, o.options.Key); err != nil {
			return err
		}
	}
	for i := range o.members {
		m := &o.members[i]
		if m.column, err = o.column(m.name); err != nil {
			return err
		}
		if m.column.role == keyRole && (m.kind == '{' || m.kind == '[') {
			return errors.New("the row key is not a string or a number")
		}
		if m.kind != 'n' {
			if err := o.row.set(m.column, m.value); err != nil {
				return err
			}
		}
	}
	err = o.row.checkKey()
	for _, m := range o.members {
		if err == nil && m.column.role == valueRole && m.kind != 'n' {
			err = o.row.add(m.column.family, m.column.qualifier, m.value)
		}
	}
	return err
}

func (o *objects) column(name []byte) (*column, error) {
	if c := o.known[string(name)]; c != nil {
		return c, nil
	}
	c, err := o.names.column(string(name))
	if err == nil && len(o.known) < maxKnownNames {
		o.known[c.name] = &c
	}
	return &c, err
}

// exactCells returns the list of cells if the line has just that and a row key.
func (o *objects) exactCells() []byte {
	if len(o.members) == 2 {
		for i, m := range o.members {
			key := string(o.members[1-i].name)
			if string(m.name) == "cells" && m.kind == '[' && (key == "row" || key == "row_base64") {
				o.members[0] = o.members[1-i]
				return m.value
			}
		}
	}
	return nil
}

func (o *objects) buildExact(cells []byte) error {
	row, err := o.bytesOf(o.members[0])
	o.row.next.Row = row
	if err = cmp.Or(err, o.row.checkKey()); err != nil {
		return err
	}
	o.open(cells)
	for _, err = o.decoder.ReadToken(); err == nil && o.decoder.PeekKind() != ']'; {
		if o.decoder.PeekKind() != '{' {
			return errors.New(`an item of "cells" is not an object`)
		}
		if o.inner, err = o.readObject(o.inner[:0]); err == nil {
			o.row.start(o.options.Timestamp)
			o.row.next.Row = row
			err = o.addCell()
		}
	}
	return err
}

var timestampColumn, ttlColumn = column{role: timestampRole}, column{role: ttlRole}

func (o *objects) addCell() (err error) {
	var name, value []byte
	hasValue := false
	for _, m := range o.inner {
		switch string(m.name) {
		case "column", "column_base64":
			name, err = o.bytesOf(m)
		case "value", "value_base64":
			value, err = o.bytesOf(m)
			hasValue = true
		case "timestamp":
			err = o.row.set(&timestampColumn, m.value)
		case "ttl":
			err = o.row.set(&ttlColumn, m.value)
		default:
			err = fmt.Errorf("a cell has %.40q, and may have only column, timestamp, ttl and value", m.name)
		}
		if err != nil {
			return err
		}
	}
	family, qualifier, hasFamily := bytes.Cut(name, []byte(":"))
	if !hasFamily || !hasValue {
		return errors.New(`a cell needs a "column", as FAMILY:QUALIFIER, and a "value"`)
	}
	if err := CheckFamily(o.row.table, family); err != nil {
		return err
	}
	return o.row.add(family, qualifier, value)
}

// bytesOf returns a member's value, decoded if its name ends in _base64.
func (o *objects) bytesOf(m member) (value []byte, err error) {
	if m.kind != '"' && m.kind != '0' {
		return nil, fmt.Errorf("%q is not a string or a number", m.name)
	}
	if !bytes.HasSuffix(m.name, []byte(base64Suffix)) {
		return m.value, nil
	}
	start := len(o.text)
	if o.text, err = base64.StdEncoding.AppendDecode(o.text, m.value); err != nil {
		return nil, fmt.Errorf("%q is not valid base64", m.name)
	}
	return o.text[start:], nil
}
