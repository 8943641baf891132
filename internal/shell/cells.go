package shell

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/java"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// column is "family", "family:qualifier" or "family:qualifier:formatter".
type column struct {
	family []byte
	// qualifier is nil for a whole family.
	qualifier []byte
	// formatter is empty, or a method of formatterClass.
	formatter, formatterClass string
}

var formatterSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:(?:c\((.+)\)\.(\w+)|(to[A-Z]\w*))$`) })

// parseColumn keeps the colons of a qualifier, unless what follows the last one looks like a formatter.
func parseColumn(v ruby.Value) column {
	family, qualifier, found := bytes.Cut(java.Bytes(v), []byte(":"))
	if len(family) > cell.MaxFamilyLength {
		fail("a column family's name has at most %d bytes", cell.MaxFamilyLength)
	}
	c := column{family: family}
	if found {
		c.qualifier = append([]byte{}, qualifier...)
	}
	if suffix := formatterSuffix().FindSubmatch(qualifier); suffix != nil {
		c.qualifier = c.qualifier[:len(qualifier)-len(suffix[0])]
		c.formatterClass, c.formatter = string(suffix[1]), string(suffix[2])+string(suffix[3])
	}
	return c
}

func decoder(class, method string) java.Decoder {
	if class != "" && class != java.BytesClass && class != "Bytes" {
		fail("the formatter class %s is not supported: this shell runs no Java, and has the methods of %s", class, java.BytesClass)
	}
	if method == "" {
		return nil
	}
	decoders := java.Decoders()
	if decoders[method] == nil {
		failWithHint("These are: "+strings.Join(slices.Sorted(maps.Keys(decoders)), ", "), "there is no formatter named %s", method)
	}
	return decoders[method]
}

// cellFormat says how a get or scan shows cells. A nil decoder is toStringBinary.
type cellFormat struct {
	all      java.Decoder
	byColumn map[string]java.Decoder
	// maxLength cuts the text from "timestamp=" on, unless it is negative.
	maxLength   int
	epoch, meta bool
}

func (c *call) cellFormat(o options, columns []column) *cellFormat {
	f := &cellFormat{
		all:       decoder(o.text("FORMATTER_CLASS"), o.text("FORMATTER")),
		byColumn:  map[string]java.Decoder{},
		maxLength: int(o.number("MAXLENGTH", -1)),
		epoch:     c.shell.EpochTimestamps,
		meta:      c.tableName(0) == schema.MetaTable,
	}
	for _, column := range columns {
		if column.formatter != "" {
			f.byColumn[string(column.family)+":"+string(column.qualifier)] = decoder(column.formatterClass, column.formatter)
		}
	}
	return f
}

func appendDecoded(dst, data []byte, decode java.Decoder) []byte {
	if decode == nil {
		return cell.AppendPrintable(dst, data)
	}
	return append(dst, ruby.ToS(decode(data))...)
}

func (f *cellFormat) appendRow(dst []byte, kv cell.KV) []byte {
	return appendDecoded(dst, kv.Row(), f.all)
}

func (f *cellFormat) appendColumn(dst []byte, kv cell.KV) []byte {
	return appendDecoded(append(appendDecoded(dst, kv.Family(), f.all), ':'), kv.Qualifier(), f.all)
}

// appendCell writes the timestamp, and the value or the kind of delete marker.
func (f *cellFormat) appendCell(dst []byte, kv cell.KV) []byte {
	start := len(dst)
	if dst = append(dst, "timestamp="...); f.epoch {
		dst = strconv.AppendInt(dst, kv.Timestamp(), 10)
	} else {
		dst = appendLocalTime(dst, kv.Timestamp())
	}
	if kv.Type().IsDelete() {
		dst = append(append(dst, ", type="...), kv.Type().String()...)
	} else {
		dst = appendDecoded(append(dst, ", value="...), kv.Value(), f.valueDecoder(kv))
	}
	if f.maxLength < 0 {
		return dst
	}
	end := start
	for shown := 0; shown < f.maxLength && end < len(dst); shown++ {
		_, size := utf8.DecodeRune(dst[end:])
		end += size
	}
	return dst[:end]
}

func (f *cellFormat) valueDecoder(kv cell.KV) java.Decoder {
	if len(f.byColumn) == 0 && !f.meta {
		return f.all
	}
	switch column := string(kv.Family()) + ":" + string(kv.Qualifier()); {
	case f.byColumn[column] != nil:
		return f.byColumn[column]
	case !f.meta:
	case column == "info:regioninfo" || strings.HasPrefix(column, "info:split") || strings.HasPrefix(column, "info:merge"):
		return decodeRegion
	case column == "info:serverstartcode" && len(kv.Value()) == 8:
		return func(data []byte) ruby.Value { return int64(binary.BigEndian.Uint64(data)) }
	}
	return f.all
}

func decodeRegion(data []byte) ruby.Value {
	var region pb.RegionInfo
	if pb.UnmarshalMagic(data, &region) != nil {
		return nil
	}
	return ruby.NewString(describeRegion(&region))
}

func describeRegion(info *pb.RegionInfo) string {
	region := info.Schema()
	text := fmt.Sprintf("{ENCODED => %s, NAME => '%s', STARTKEY => '%s', ENDKEY => '%s'",
		region.EncodedName(), cell.Printable(region.Name()), cell.Printable(region.Start), cell.Printable(region.End))
	if info.GetOffline() {
		text += ", OFFLINE => true"
	}
	if info.GetSplit() {
		text += ", SPLIT => true"
	}
	return text + "}"
}

// record writes a cell as JSON.
func (f *cellFormat) record(out *printer, kv cell.KV) {
	kind, value := "value", ruby.Value(nil)
	switch decode := f.valueDecoder(kv); {
	case kv.Type().IsDelete():
		kind, value = "type", kv.Type().String()
	case decode == nil:
		value = cell.Printable(kv.Value())
	default:
		value = decode(kv.Value())
	}
	out.record("row", string(f.appendRow(nil, kv)), "column", string(f.appendColumn(nil, kv)), "timestamp", kv.Timestamp(), kind, value)
}

// appendLocalTime writes a timestamp as Java's LocalDateTime does, leaving out zero seconds and milliseconds.
func appendLocalTime(dst []byte, millis int64) []byte {
	t := time.UnixMilli(millis)
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	switch {
	case t.Nanosecond() != 0:
		return t.AppendFormat(dst, "2006-01-02T15:04:05.000")
	case t.Second() != 0:
		return t.AppendFormat(dst, "2006-01-02T15:04:05")
	default:
		return t.AppendFormat(dst, "2006-01-02T15:04")
	}
}
