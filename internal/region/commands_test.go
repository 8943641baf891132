package region

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// do runs a command as the door would, waiting for the log, and returns what it prints. testdata/README.md has the language.
func (f *fixture) do(command string) string {
	var call op.Call
	printed := f.call(&call, command)
	f.must(f.log.Wait(call.Pending))
	return printed
}

// run runs commands that must print nothing.
func (f *fixture) run(commands ...string) {
	f.t.Helper()
	for _, command := range commands {
		f.expect(command, "")
	}
}

func (f *fixture) expect(command, want string) {
	f.t.Helper()
	if got := f.do(command); got != want {
		f.t.Fatalf("%s\ngot:\n%s\nwant:\n%s", command, got, want)
	}
}

// call runs a command without waiting for the log.
func (f *fixture) call(call *op.Call, command string) string {
	printed, err := f.dispatch(call, command)
	if err != nil {
		return describeError(err)
	}
	return printed
}

func describeError(err error) string {
	if errors.Is(err, op.ErrWouldBlock) {
		return "would block"
	}
	return op.ClassOf(err).Short()
}

func (f *fixture) dispatch(call *op.Call, command string) (printed string, err error) {
	words := strings.Fields(command)
	var out op.Results
	switch words[0] {
	case "put", "delete", "incr", "append", "if", "multirow":
		applied, err := f.region.Mutate(call, f.parseWrite(command), &out)
		if !applied {
			return "not applied", err
		}
	case "batch":
		return f.batch(call, strings.TrimPrefix(command, "batch"))
	case "get":
		err = f.region.Get(call, f.parseGet(words[1:]), &out)
	case "open":
		f.scanner, err = f.region.OpenScanner(call, f.parseScan(words[1:]))
	case "next":
		_, err = f.scanner.Next(call, &op.ScanRequest{Rows: int(f.number(words[1]))}, time.Time{}, &out)
	case "close":
		f.scanner.Close()
	case "scan":
		err = f.scan(call, f.parseScan(words[1:]), &out)
	default:
		return f.manage(words[0], words[1:])
	}
	return render(out.Cells), err
}

func (f *fixture) manage(verb string, args []string) (printed string, err error) {
	switch verb {
	case "flush":
		var ids []uint64
		for _, name := range args {
			ids = append(ids, f.familyID(name))
		}
		err = f.region.Flush(ids)
	case "compact", "major":
		_, err = f.region.Compact(f.t.Context(), f.familyID(args[0]), map[string]Urge{"compact": Routine, "major": Major}[verb], nil)
	case "files":
		var counts []string
		for _, family := range f.region.Stats().Families {
			counts = append(counts, fmt.Sprintf("%s=%d", family.Family.Name, family.Files))
		}
		printed = strings.Join(counts, " ")
	case "alter":
		f.table = f.describe(args)
		err = f.region.SetSchema(f.table)
	case "tick":
		f.clock.tick(time.Duration(f.number(args[0])) * time.Millisecond)
	case "restart":
		f.restart()
	case "narrow":
		start, end, _ := strings.Cut(args[0], "..")
		f.narrow(cell.Range{Start: []byte(start), End: []byte(end)})
	default:
		f.t.Fatalf("unknown command %q", verb)
	}
	return printed, err
}

func (f *fixture) scan(call *op.Call, request *op.Scan, out *op.Results) error {
	scanner, err := f.region.OpenScanner(call, request)
	if err != nil {
		return err
	}
	defer scanner.Close()
	for {
		if reply, err := scanner.Next(call, &op.ScanRequest{Rows: 7}, time.Time{}, out); err != nil || !reply.MoreInRegion {
			return err
		}
	}
}

func (f *fixture) batch(call *op.Call, commands string) (string, error) {
	var actions []op.Action
	for command := range strings.SplitSeq(commands, ";") {
		if words := strings.Fields(command); words[0] == "get" {
			actions = append(actions, op.Action{Get: f.parseGet(words[1:])})
		} else {
			actions = append(actions, op.Action{Mutation: new(f.parseMutation(words))})
		}
	}
	var out op.Results
	if err := f.region.Batch(call, actions, &out); err != nil {
		return "", err
	}
	var lines []string
	for i, action := range actions {
		if action.Err != nil {
			lines = append(lines, fmt.Sprintf("%d: %s", i, describeError(action.Err)))
		} else if action.Row >= 0 {
			lines = append(lines, fmt.Sprintf("%d: %s", i, cmp.Or(render(out.RowCells(action.Row)), "nothing")))
		}
	}
	return strings.Join(lines, "\n"), nil
}

// describe makes a table. Families keep their ids, and words such as READONLY=true are the table's attributes.
func (f *fixture) describe(words []string) *schema.Table {
	var families []*schema.Family
	own := schema.Attributes{}
	for _, word := range words {
		name, settings, _ := strings.Cut(word, ":")
		if key, value, isSetting := strings.Cut(name, "="); isSetting {
			own[key] = value
			continue
		}
		family := &schema.Family{Name: []byte(name), ID: f.names.Add(1), Attributes: schema.Attributes{}}
		for setting := range strings.SplitSeq(settings, ",") {
			if key, value, found := strings.Cut(setting, "="); found {
				family.Attributes[key] = value
			}
		}
		if f.table != nil && f.table.Family(family.Name) != nil {
			family.ID = f.familyID(name)
		}
		families = append(families, family)
	}
	return schema.NewTable(schema.ParseTableName("t"), own, nil, families...)
}

func (f *fixture) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	f.must(err)
	return n
}

// value reads "#5" as an 8-byte counter, and anything else as itself.
func (f *fixture) value(text string) []byte {
	if digits, isCounter := strings.CutPrefix(text, "#"); isCounter {
		return binary.BigEndian.AppendUint64(nil, uint64(f.number(digits)))
	}
	return []byte(text)
}

func (f *fixture) parseWrite(command string) *op.Write {
	write := &op.Write{}
	command, write.MultiRow = strings.CutPrefix(command, "multirow")
	for step := range strings.SplitSeq(command, ";") {
		if words := strings.Fields(step); words[0] == "if" {
			write.Conditions = append(write.Conditions, f.parseCondition(words[1:]))
		} else {
			write.Mutations = append(write.Mutations, f.parseMutation(words))
		}
	}
	return write
}

func (f *fixture) parseCondition(words []string) (condition op.Condition) {
	condition.Row, condition.Time = []byte(words[0]), op.AllTime
	var err error
	if len(words) == 2 {
		condition.Filter, err = filter.Parse([]byte(words[1]))
		f.must(err)
		return condition
	}
	family, qualifier, _ := strings.Cut(words[3], ":")
	condition.Family, condition.Qualifier = []byte(family), []byte(qualifier)
	condition.Compare = op.Compare(slices.Index([]string{"<", "<=", "==", "!=", ">=", ">", "noop"}, words[2]))
	comparator, err := filter.Construct("BinaryComparator", f.value(strings.Trim(words[1], "'")))
	f.must(err)
	condition.Comparator, err = comparator.Comparator()
	f.must(err)
	return condition
}

func (f *fixture) parseMutation(words []string) op.Mutation {
	m := op.NewMutation(op.Kind(slices.Index([]string{"append", "incr", "put", "delete"}, words[0])), []byte(strings.Trim(words[1], "'")))
	for _, word := range words[2:] {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "ttl":
			m.TTL = f.number(value)
		case "nonce":
			m.Nonce = op.Nonce{Group: 7, ID: uint64(f.number(value))}
		case "async":
			m.Durability = op.AsyncWAL
		case "before":
			m.Time.To = f.number(value)
		default:
			f.addCell(&m, name, value)
		}
	}
	return m
}

func (f *fixture) addCell(m *op.Mutation, column, value string) {
	timestamp, kind := cell.Latest, cell.Put
	column, oneVersion := strings.CutPrefix(column, "!")
	column, stamp, stamped := strings.Cut(column, "@")
	if stamped {
		timestamp = f.number(stamp)
	}
	family, qualifier, isColumn := strings.Cut(column, ":")
	if m.Kind == op.Delete {
		kind = map[[2]bool]cell.Type{
			{true, true}: cell.DeleteVersion, {true, false}: cell.DeleteColumn,
			{false, true}: cell.DeleteFamilyVersion, {false, false}: cell.DeleteFamily,
		}[[2]bool{isColumn, oneVersion}]
	}
	m.Add([]byte(family), []byte(qualifier), timestamp, kind, f.value(value))
}

func (f *fixture) parseGet(words []string) *op.Get {
	return &op.Get{Query: f.parseScan(words[1:]).Query, Row: []byte(words[0])}
}

func (f *fixture) parseScan(words []string) *op.Scan {
	scan := op.NewScan()
	for _, word := range words {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "start":
			scan.Start = []byte(value)
		case "stop":
			scan.Stop = []byte(value)
		case "versions":
			scan.MaxVersions = int(f.number(value))
		case "before":
			scan.Time.To = f.number(value)
		case "readpoint":
			scan.ReadPoint = uint64(f.number(value))
		case "reversed":
			scan.Reversed = true
		case "uncommitted":
			scan.ReadUncommitted = true
		case "raw":
			scan.Raw, scan.MaxVersions = true, 1000
		default:
			family, qualifier, isColumn := strings.Cut(name, ":")
			scan.Columns = append(scan.Columns, op.Columns{Family: []byte(family)})
			if isColumn {
				scan.Columns[len(scan.Columns)-1].Qualifiers = [][]byte{[]byte(qualifier)}
			}
		}
	}
	return scan
}

// render prints a line for each row.
func render(cells cell.Block) string {
	var text strings.Builder
	var row []byte
	for c := range cells.All() {
		if !slices.Equal(c.Row(), row) {
			row = c.Row()
			fmt.Fprintf(&text, "\n%s", row)
		}
		fmt.Fprintf(&text, " %s:%s@%d", c.Family(), c.Qualifier(), c.Timestamp())
		switch value := c.Value(); {
		case c.Type() != cell.Put:
			fmt.Fprintf(&text, "/%s", c.Type())
		case len(value) == counterSize && (value[0] == 0 || value[0] == 0xFF):
			fmt.Fprintf(&text, "=#%d", int64(binary.BigEndian.Uint64(value)))
		default:
			fmt.Fprintf(&text, "=%s", value)
		}
	}
	return strings.TrimPrefix(text.String(), "\n")
}
