// Package java stands in for the Java classes that scripts for HBase's shell use: Bytes, the filters and
// comparators, and a few of the JDK's. It holds no Java; a class that it lacks refuses its methods by name.
package java

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/shell/ruby"
)

const (
	hbasePackage  = "org.apache.hadoop.hbase."
	filterPackage = hbasePackage + "filter."
	// BytesClass is the full name of HBase's Bytes.
	BytesClass = hbasePackage + "util.Bytes"
)

// runtime holds the classes of one interpreter, which are made when they are first named.
type runtime struct {
	now     func() time.Time
	classes map[string]*ruby.Class
	// packages is the class of org, org.apache and so on, whose data is the name so far.
	packages, byteArray *ruby.Class
}

// Install adds import, the package names and to_java to an interpreter.
func Install(in *ruby.Interpreter, now func() time.Time) {
	r := &runtime{now: now, classes: map[string]*ruby.Class{}, packages: ruby.NewClass("Java::JavaPackage", nil, nil), byteArray: byteArrayClass()}
	r.packages.Missing = r.member
	in.Define("org java javax com", func(c *ruby.Call) ruby.Value { return &ruby.Object{Class: r.packages, Data: c.Name + "."} })
	in.SetConstant("Java", &ruby.Object{Class: r.packages, Data: ""})
	in.Define("import java_import", r.importClasses)
	in.Define("include", func(c *ruby.Call) ruby.Value { ruby.As[*ruby.Object](c.Arg(0), "Java"); return nil })
	for _, name := range []string{ // HBase's shell imports these for its own use.
		BytesClass, hbasePackage + "HConstants", hbasePackage + "util.Pair", filterPackage + "ParseFilter", "java.util.Arrays", "java.util.regex.Pattern",
	} {
		in.SetConstant(shortName(name), r.class(name))
	}
	in.ConstantHint = func(name string) string {
		if filter.IsClass(name) || name == "CompareFilter" {
			return "Import it first: import " + filterPackage + name
		}
		return ""
	}
	in.Extend("Object", ruby.Methods{"to_java": r.toJava})
	in.Extend("String", ruby.Methods{"to_java_bytes getBytes": func(c *ruby.Call) ruby.Value { return r.bytes([]byte(ruby.ToS(c.Self))) }})
}

func shortName(name string) string { return name[strings.LastIndexAny(name, ".:")+1:] }

// member takes one step along a dotted name. JRuby also spells org.apache as Java::OrgApache.
func (r *runtime) member(c *ruby.Call) ruby.Value {
	prefix := c.Self.(*ruby.Object).Data.(string)
	switch {
	case c.Name == "[]":
		return c.Self
	case !unicode.IsUpper(rune(c.Name[0])):
		return &ruby.Object{Class: r.packages, Data: prefix + c.Name + "."}
	case prefix == "":
		dotted := regexp.MustCompile(`[A-Z][^A-Z]*`).ReplaceAllString(c.Name, "$0.")
		return &ruby.Object{Class: r.packages, Data: strings.ToLower(dotted)}
	default:
		return r.class(prefix + c.Name)
	}
}

func (r *runtime) importClasses(c *ruby.Call) ruby.Value {
	imported := ruby.NewArray()
	for _, named := range c.Rest(0) {
		if name, ok := named.(*ruby.String); ok {
			named = r.class(name.Text())
		}
		class := ruby.As[*ruby.Class](named, "a Java class")
		c.SetConstant(shortName(class.Name), class)
		imported.Items = append(imported.Items, class)
	}
	return imported
}

// class returns the class with a full Java name.
func (r *runtime) class(name string) *ruby.Class {
	if r.classes[name] == nil {
		class := r.define(name)
		class.Name = "Java::"
		for word := range strings.SplitSeq(strings.TrimSuffix(name, shortName(name)), ".") {
			class.Name += strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
		}
		class.Name += "::" + shortName(name)
		r.classes[name] = class
	}
	return r.classes[name]
}

func (r *runtime) define(name string) *ruby.Class {
	if name == BytesClass {
		return newClass(nil, r.bytesFunctions())
	}
	if class := r.filterClass(name); class != nil {
		return class
	}
	if class := r.libraryClass(name); class != nil {
		return class
	}
	if strings.HasPrefix(name, filterPackage) && shortName(name) != "Filter" {
		ruby.Raise(ruby.NameError, "there is no filter or comparator named %s", name)
	}
	// Scripts import much that they do not use, so only a use is refused.
	return newClass(nil, nil)
}

// newClass gives each method its Ruby spelling too, as JRuby does: toBytes is also to_bytes.
func newClass(methods, statics ruby.Methods) *ruby.Class {
	return ruby.NewClass("", BothSpellings(methods), BothSpellings(statics))
}

// BothSpellings adds the snake_case name of each camelCase method, and for a getter the name without "get".
func BothSpellings(methods ruby.Methods) ruby.Methods {
	all := ruby.Methods{}
	for names, function := range methods {
		var snake strings.Builder
		for _, letter := range names {
			if unicode.IsUpper(letter) {
				snake.WriteByte('_')
			}
			snake.WriteRune(unicode.ToLower(letter))
		}
		all[names+" "+snake.String()+" "+strings.ReplaceAll(snake.String(), "get_", "")] = function
	}
	return all
}

func dataOf[T any](v ruby.Value) (data T, ok bool) {
	if object, isObject := v.(*ruby.Object); isObject {
		data, ok = object.Data.(T)
	}
	return data, ok
}

// self returns the data of the object on which a method is called.
func self[T any](c *ruby.Call) T { return c.Self.(*ruby.Object).Data.(T) }

// instance returns an object of the class on which new is called.
func instance(c *ruby.Call, data any) ruby.Value {
	return &ruby.Object{Class: c.Self.(*ruby.Class), Data: data}
}
