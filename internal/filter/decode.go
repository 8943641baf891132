package filter

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// The limits on one filter tree.
const (
	// MaxDepth is how deep lists and wrappers may nest.
	MaxDepth = 200
	// MaxBytes is the size of all its messages, where a nested one counts once for each level above it.
	MaxBytes = 64 << 20
	// MaxFields counts the fields of its messages: about one for each filter, range, key or prefix.
	MaxFields = 1 << 20
)

const javaPackage = "org.apache.hadoop.hbase.filter."

var (
	errTooDeep  = fmt.Errorf("filters are nested more than %d deep", MaxDepth)
	errTooLarge = fmt.Errorf("the filter is larger than %d MiB or has more than %d parts", MaxBytes>>20, MaxFields)
	errNegative = errors.New("its numbers must not be negative")
)

// New builds the filter that a client sent, or returns nil for none. It keeps no bytes of spec.
// Every failure is op.DoNotRetry.
func New(spec op.Filter, options Options) (*Tree, error) {
	if len(spec.Name) == 0 {
		return nil, nil
	}
	tree := new(Tree)
	d := decoder{Options: options, failure: &tree.err}
	var err error
	if tree.Filter, err = d.filter(string(spec.Name), spec.Message); err != nil {
		return nil, op.Errorf(op.DoNotRetry, "%w", err)
	}
	return tree, nil
}

// decoder turns the messages of one tree into filters, within the limits.
type decoder struct {
	Options
	// failure is where the tree's comparators report.
	failure              *error
	depth, bytes, fields int
	// regexWeight is the memory of the tree's compiled patterns.
	regexWeight int
}

// classError names the innermost class that could not be built.
type classError struct {
	class string
	cause error
}

func (e *classError) Error() string { return e.class + ": " + e.cause.Error() }
func (e *classError) Unwrap() error { return e.cause }

func inClass(class string, err error) error {
	if _, named := errors.AsType[*classError](err); named || err == nil {
		return err
	}
	return &classError{class, err}
}

func unknownClass(kind, name string) error {
	return op.Unsupported(fmt.Sprintf("the %s class %.200q: only HBase's own are built in", kind, name))
}

func (d *decoder) filter(name string, message []byte) (Filter, error) {
	class, ours := strings.CutPrefix(name, javaPackage)
	known := filterClass(class)
	if !ours || known == nil {
		return nil, unknownClass("filter", name)
	}
	if d.depth++; d.depth > MaxDepth {
		return nil, errTooDeep
	}
	built, err := known(d, message)
	d.depth--
	return built, inClass(class, err)
}

func (d *decoder) child(named *filterpb.Named) (Filter, error) {
	return d.filter(named.GetName(), named.GetMessage())
}

// unmarshal charges a message to the limits before anything is allocated for it.
func (d *decoder) unmarshal(wire []byte, into proto.Message) error {
	d.bytes += len(wire)
	for rest := wire; len(rest) > 0 && d.fields <= MaxFields; d.fields++ {
		_, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			return fmt.Errorf("its message is malformed: %w", protowire.ParseError(size))
		}
		rest = rest[size:]
	}
	if d.bytes > MaxBytes || d.fields > MaxFields {
		return errTooLarge
	}
	if err := proto.Unmarshal(wire, into); err != nil {
		return fmt.Errorf("its message is malformed: %w", err)
	}
	return nil
}

// maker builds a filter or a comparator from its class's message.
type maker[T any] func(d *decoder, wire []byte) (T, error)

// from makes a maker of a function that takes the decoded message.
func from[T, M any, P interface {
	*M
	proto.Message
}](build func(*decoder, P) (T, error)) maker[T] {
	return func(d *decoder, wire []byte) (built T, err error) {
		message := P(new(M))
		if err := d.unmarshal(wire, message); err != nil {
			return built, err
		}
		return build(d, message)
	}
}

// filterClass returns the maker of one of HBase's filters, or nil.
func filterClass(class string) maker[Filter] {
	switch class {
	case "FilterList":
		return from(newList)
	case "SkipFilter":
		return from(newSkip)
	case "WhileMatchFilter":
		return from(newWhileMatch)
	case "FilterWrapper":
		return from(newWrapper)
	case "RowFilter":
		return from(newRowCompare)
	case "PrefixFilter":
		return from(newPrefix)
	case "InclusiveStopFilter":
		return from(newInclusiveStop)
	case "PageFilter":
		return from(newPage)
	case "RandomRowFilter":
		return from(newRandomRow)
	case "FuzzyRowFilter":
		return from(newFuzzy)
	case "MultiRowRangeFilter":
		return from(newRowRanges)
	case "FamilyFilter":
		return from(newFamilyCompare)
	case "QualifierFilter":
		return from(newQualifierCompare)
	case "ValueFilter":
		return from(newValueCompare)
	case "ColumnCountGetFilter":
		return from(newColumnCount)
	case "ColumnPaginationFilter":
		return from(newColumnPage)
	case "ColumnPrefixFilter":
		return from(newColumnPrefix)
	case "MultipleColumnPrefixFilter":
		return from(newColumnPrefixes)
	case "ColumnRangeFilter":
		return from(newColumnRange)
	case "FirstKeyOnlyFilter":
		return from(newFirstKey)
	case "FirstKeyValueMatchingQualifiersFilter":
		return from(newUpToQualifier)
	case "KeyOnlyFilter":
		return from(newKeyOnly)
	case "TimestampsFilter":
		return from(newTimestamps)
	case "ColumnValueFilter":
		return from(newColumnValue)
	case "SingleColumnValueFilter":
		return from(newSingleValue)
	case "SingleColumnValueExcludeFilter":
		return from(newSingleValueExclude)
	case "DependentColumnFilter":
		return from(newDependent)
	}
	return nil
}
