package java

import (
	"errors"
	"fmt"
	"strings"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/shell/ruby"
)

const compareOperators = "LESS LESS_OR_EQUAL EQUAL NOT_EQUAL GREATER_OR_EQUAL GREATER NO_OP"

// Filter returns the filter that the value of a FILTER option stands for: text in the filter language, or an object.
func Filter(v ruby.Value) (op.Filter, error) {
	if object, ok := dataOf[*filter.Object](v); ok {
		return object.Filter()
	}
	if parsed, ok := dataOf[op.Filter](v); ok {
		return parsed, nil
	}
	text := ruby.As[*ruby.String](v, "a filter, or its text").Text()
	parsed, err := filter.Parse([]byte(text))
	switch {
	case err == nil:
		return parsed, nil
	case strings.ContainsAny(text, "‘’“”"):
		return parsed, fmt.Errorf("%s; the filter has typographic (curly) quotes, where it needs plain ones", err.Error())
	default:
		return parsed, errors.New(err.Error()) // No server was asked, so it has no Java class.
	}
}

// filterClass returns the class of a filter, a comparator or one of their arguments, or nil.
func (r *runtime) filterClass(name string) *ruby.Class {
	switch name {
	case hbasePackage + "CompareOperator":
		return enumeration(compareOperators)
	case hbasePackage + "util.Pair":
		return constructible("Pair")
	case filterPackage + "CompareFilter":
		return nesting(newClass(nil, nil), "CompareOp", enumeration(compareOperators))
	case filterPackage + "FilterList":
		return nesting(constructible("FilterList"), "Operator", enumeration("MUST_PASS_ALL MUST_PASS_ONE"))
	case filterPackage + "BitComparator":
		return nesting(constructible("BitComparator"), "BitwiseOp", enumeration("AND OR XOR"))
	case filterPackage + "RegexStringComparator":
		return nesting(constructible("RegexStringComparator"), "EngineType", enumeration("JAVA JONI"))
	case filterPackage + "MultiRowRangeFilter":
		return nesting(constructible("MultiRowRangeFilter"), "RowRange", constructible("RowRange"))
	case filterPackage + "ParseFilter":
		return newClass(ruby.Methods{"parseFilterString": r.parseFilter}, ruby.Methods{"new": func(c *ruby.Call) ruby.Value { return instance(c, nil) }})
	}
	if short, ok := strings.CutPrefix(name, filterPackage); ok && filter.IsClass(short) {
		return constructible(short)
	}
	return nil
}

func (r *runtime) parseFilter(c *ruby.Call) ruby.Value {
	parsed, err := Filter(ruby.NewString(string(Bytes(c.Arg(0)))))
	refuse(err)
	return &ruby.Object{Class: r.class(filterPackage + "Filter"), Data: parsed}
}

func nesting(outer *ruby.Class, name string, inner *ruby.Class) *ruby.Class {
	inner.Name, outer.Constants[name] = "Java::OrgApacheHadoopHbaseFilter::"+name, inner
	return outer
}

// refuse raises a NameError, as JRuby does when no constructor or method takes the arguments.
func refuse(err error) {
	if err != nil {
		ruby.Raise(ruby.NameError, "%v", err)
	}
}

// constant is a value of an enum.
type constant filter.Constant

func (c constant) String() string { return string(c) }

func enumeration(names string) *ruby.Class {
	named := func(c *ruby.Call, name string) ruby.Value {
		v := c.Self.(*ruby.Class).Constants[name]
		if v == nil {
			refuse(fmt.Errorf("there is no constant %.40q here; there are %s", name, names))
		}
		return v
	}
	class := ruby.NewClass("", nil, ruby.Methods{
		"valueOf value_of": func(c *ruby.Call) ruby.Value { return named(c, c.Text(0)) },
		names:              func(c *ruby.Call) ruby.Value { return named(c, c.Name) },
	})
	for name := range strings.FieldsSeq(names) {
		class.Constants[name] = &ruby.Object{Class: class, Data: constant(name)}
	}
	return class
}

func constructible(name string) *ruby.Class {
	class := ruby.NewClass("", nil, ruby.Methods{"new": func(c *ruby.Call) ruby.Value {
		object, err := filter.Construct(name, arguments(c.Rest(0), 0)...)
		refuse(err)
		return instance(c, object)
	}})
	class.Missing = func(c *ruby.Call) ruby.Value {
		refuse(self[*filter.Object](c).Call(c.Name, arguments(c.Rest(0), 0)...))
		return nil
	}
	return class
}

// arguments converts values for package filter.
func arguments(values []ruby.Value, depth int) []any {
	if depth > 2 {
		refuse(errors.New("no constructor takes lists of lists"))
	}
	converted := make([]any, len(values))
	for i, v := range values {
		if object, ok := v.(*ruby.Object); ok {
			v = object.Data
		}
		switch data := v.(type) {
		case *ruby.String:
			v = data.Text()
		case *ruby.Array:
			v = arguments(data.Items, depth+1)
		case byteArray:
			v = append([]byte{}, data...)
		case constant:
			v = filter.Constant(data)
		case narrow:
			v = data.widened()
		}
		converted[i] = v
	}
	return converted
}

func (n narrow) widened() any {
	switch number := n.number.(type) {
	case int16:
		return int64(number)
	case int32:
		return int64(number)
	default:
		return float64(number.(float32))
	}
}
