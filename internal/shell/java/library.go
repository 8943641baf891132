package java

import (
	"crypto/md5"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minkedb/minke/internal/shell/ruby"
)

// libraryClass returns one of the JDK's classes or HBase's helpers, or nil. Charsets and decimals are their text.
func (r *runtime) libraryClass(name string) *ruby.Class {
	text := func(c *ruby.Call) ruby.Value { return ruby.NewString(ruby.ToS(c.Arg(0))) }
	switch name {
	case "java.util.ArrayList", "java.util.LinkedList", "java.util.TreeSet", "java.util.HashSet", "java.util.Arrays":
		return newClass(nil, ruby.Methods{"new asList": r.newList})
	case "java.lang.String", "java.math.BigDecimal":
		return newClass(nil, ruby.Methods{"new valueOf": text})
	case "java.nio.charset.Charset":
		return newClass(nil, ruby.Methods{"forName": text})
	case "java.lang.Long":
		return r.numberClass("long", math.MaxInt64)
	case "java.lang.Integer":
		return r.numberClass("int", math.MaxInt32)
	case "java.lang.Short":
		return r.numberClass("short", math.MaxInt16)
	case "java.lang.Float", "java.lang.Double":
		return newClass(nil, ruby.Methods{"new valueOf": func(c *ruby.Call) ruby.Value { return r.boxed(shortName(name), c.Arg(0)) }})
	case "java.lang.System":
		return newClass(nil, ruby.Methods{"currentTimeMillis": func(*ruby.Call) ruby.Value { return r.now().UnixMilli() }})
	case "java.util.regex.Pattern":
		class := newClass(nil, nil)
		class.Constants = map[string]ruby.Value{"CASE_INSENSITIVE": int64(2), "MULTILINE": int64(8), "DOTALL": int64(32), "UNICODE_CASE": int64(64)}
		return class
	case hbasePackage + "HConstants":
		class := newClass(nil, nil)
		class.Constants = map[string]ruby.Value{
			"ALL_VERSIONS": int64(math.MaxInt32), "FOREVER": int64(math.MaxInt32), "LATEST_TIMESTAMP": int64(math.MaxInt64),
			"REPLICATION_SCOPE_LOCAL": int64(0), "REPLICATION_SCOPE_GLOBAL": int64(1),
			"EMPTY_BYTE_ARRAY": r.bytes(nil), "EMPTY_START_ROW": r.bytes(nil), "EMPTY_END_ROW": r.bytes(nil),
		}
		return class
	case hbasePackage + "util.MD5Hash":
		return newClass(nil, ruby.Methods{"getMD5AsHex": func(c *ruby.Call) ruby.Value {
			return ruby.NewString(fmt.Sprintf("%x", md5.Sum(Bytes(c.Arg(0)))))
		}})
	case "java.util.Date":
		return r.dateClass()
	case "java.text.SimpleDateFormat":
		return r.dateFormatClass()
	case "java.text.ParsePosition":
		return newClass(nil, ruby.Methods{"new": func(c *ruby.Call) ruby.Value { return instance(c, c.Int(0)) }})
	}
	return nil
}

// newList returns a Java collection, which passes its methods on to a Ruby array.
func (r *runtime) newList(c *ruby.Call) ruby.Value {
	class := r.class("java.util.List")
	class.Missing = func(c *ruby.Call) ruby.Value {
		if c.Name == "add" {
			c.Send(self[*ruby.Array](c), "push", []ruby.Value{c.Arg(0)}, nil)
			return true
		}
		return c.Send(self[*ruby.Array](c), c.Name, c.Rest(0), c.Block)
	}
	return &ruby.Object{Class: class, Data: ruby.NewArray(ruby.Flatten(c.Rest(0)...)...)}
}

func (r *runtime) numberClass(kind string, most int64) *ruby.Class {
	class := newClass(nil, ruby.Methods{
		"new valueOf": func(c *ruby.Call) ruby.Value { return r.boxed(kind, c.Send(c.Arg(0), "to_i", nil, nil)) },
	})
	class.Constants = map[string]ruby.Value{"MAX_VALUE": most, "MIN_VALUE": -most - 1}
	return class
}

type date struct{ at time.Time }

func (d date) String() string { return d.at.Format("Mon Jan 02 15:04:05 MST 2006") }

func (r *runtime) dateClass() *ruby.Class {
	return newClass(ruby.Methods{
		"getTime":  func(c *ruby.Call) ruby.Value { return self[date](c).at.UnixMilli() },
		"toString": func(c *ruby.Call) ruby.Value { return ruby.NewString(self[date](c).String()) },
	}, ruby.Methods{
		"new": func(c *ruby.Call) ruby.Value {
			return instance(c, date{time.UnixMilli(ruby.ToInt(c.Or(0, r.now().UnixMilli())))})
		},
	})
}

// goLayout translates the numeric fields of a SimpleDateFormat pattern.
func goLayout(pattern string) string {
	javaFields := strings.Fields("yyyy yy MMM MM dd HH mm ss SSS Z 'T'")
	goFields := strings.Fields("2006 06 Jan 01 02 15 04 05 000 -0700 T")
	return regexp.MustCompile(`y+|M+|d+|H+|m+|s+|[.,]S+|'[^']*'|\w`).ReplaceAllStringFunc(pattern, func(field string) string {
		name := strings.TrimLeft(field, ".,")
		at := slices.Index(javaFields, name)
		if at < 0 {
			ruby.Raise(ruby.ArgumentError, "the date field %s is not supported; these are: %s", field, strings.Join(javaFields, " "))
		}
		return strings.TrimSuffix(field, name) + goFields[at]
	})
}

func (r *runtime) dateFormatClass() *ruby.Class {
	return newClass(ruby.Methods{
		"format": func(c *ruby.Call) ruby.Value {
			d, ok := dataOf[date](c.Arg(0))
			if !ok {
				d.at = time.UnixMilli(c.Int(0))
			}
			return ruby.NewString(d.at.Format(self[string](c)))
		},
		"parse": func(c *ruby.Call) ruby.Value {
			from, _ := dataOf[int64](c.Or(1, nil))
			text := c.Text(0)
			at, err := time.ParseInLocation(self[string](c), text[min(max(from, 0), int64(len(text))):], time.Local)
			if err != nil {
				ruby.Raise(ruby.ArgumentError, "%v", err)
			}
			return &ruby.Object{Class: r.class("java.util.Date"), Data: date{at}}
		},
	}, ruby.Methods{"new": func(c *ruby.Call) ruby.Value { return instance(c, goLayout(c.Text(0))) }})
}
