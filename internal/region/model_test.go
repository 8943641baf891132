package region

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

// model is a table as users think of it: calls apply in order, and there are no timestamps, markers or files.
// The region must agree with it however fast the calls come, and whatever the clock does.
// It maps "row family:qualifier" to the versions, newest first.
type model map[string][]string

var modelVersions = map[byte]int{'a': 1, 'b': 3, 'c': 1000}

func (m model) put(column, value string) {
	versions := append([]string{value}, m[column]...)
	m[column] = versions[:min(len(versions), modelVersions[column[strings.IndexByte(column, ' ')+1]])]
}

func (m model) newest(column, otherwise string) string {
	if len(m[column]) == 0 {
		return otherwise
	}
	return m[column][0]
}

func (m model) deletePrefix(prefix string) {
	maps.DeleteFunc(m, func(column string, _ []string) bool { return strings.HasPrefix(column, prefix) })
}

// scan returns a line for each row that has the prefix, as render does but without timestamps.
func (m model) scan(prefix string, versions int) (lines []string) {
	last := ""
	for _, column := range slices.Sorted(maps.Keys(m)) {
		row, name, _ := strings.Cut(column, " ")
		if !strings.HasPrefix(column, prefix) || len(m[column]) == 0 {
			continue
		}
		if row != last {
			lines, last = append(lines, row), row
		}
		for _, value := range m[column][:min(versions, len(m[column]))] {
			lines[len(lines)-1] += " " + name + "=" + value
		}
	}
	return lines
}

// workload runs random commands on a region and on the model.
type workload struct {
	*fixture
	*rand.Rand
	model model
	// unread is what the open scanner has yet to return, or nil if there is none.
	unread []string
}

func TestAgainstAModel(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &workload{Rand: rand.New(rand.NewPCG(seed, 0)), model: model{}}
			w.fixture = newFixture(t, w.families()...)
			for range 600 {
				switch n := w.IntN(100); {
				case n < 55:
					w.write()
				case n < 80:
					w.read()
				default:
					w.maintain()
				}
			}
			w.compare("scan versions=1000", w.model.scan("", 1000))
			w.closeScanner()
		})
	}
}

func (w *workload) pick(choices ...string) string { return choices[w.IntN(len(choices))] }
func (w *workload) family() string                { return w.pick("a", "b", "c") }
func (w *workload) row() string                   { return fmt.Sprint("r", w.IntN(12)) }
func (w *workload) qualifier() string             { return w.pick("", "p", "q", "qq") }

func (w *workload) families() (families []string) {
	for _, name := range []byte("abc") {
		families = append(families, fmt.Sprintf("%c:VERSIONS=%d,BLOCKSIZE=%s,COMPRESSION=%s,DATA_BLOCK_ENCODING=%s,BLOOMFILTER=%s,BLOCKCACHE=%s",
			name, modelVersions[name], w.pick("1", "100", "1024", "65536"), w.pick("NONE", "NONE", "GZ", "SNAPPY", "LZ4", "ZSTD"),
			w.pick("NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"), w.pick("NONE", "ROW", "ROWCOL"), w.pick("true", "false")))
	}
	return families
}

var timestamps = regexp.MustCompile(`@\d+`)

func (w *workload) compare(command string, want []string) {
	w.t.Helper()
	if got := timestamps.ReplaceAllString(w.do(command), ""); got != strings.Join(want, "\n") {
		w.t.Fatalf("%s\ngot:\n%s\nwant:\n%s", command, got, strings.Join(want, "\n"))
	}
}

func (w *workload) write() {
	row, column := w.row(), w.family()+":"+w.qualifier()
	switch w.IntN(6) {
	case 0:
		counter := row + " " + w.family() + ":n"
		sum := int64(binary.BigEndian.Uint64(w.value(w.model.newest(counter, "#0")))) + 3
		w.model.put(counter, fmt.Sprint("#", sum))
		command := fmt.Sprintf("incr %s=#3 nonce=%d", counter, w.Int64())
		for range 1 + w.IntN(2) {
			w.compare(command, []string{fmt.Sprintf("%s=#%d", counter, sum)})
		}
	case 1:
		value := w.model.newest(row+" "+column, "") + "+"
		w.model.put(row+" "+column, value)
		w.compare(fmt.Sprintf("append %s %s=+", row, column), []string{row + " " + column + "=" + value})
	case 2:
		stored := w.model.newest(row+" "+column, "")
		w.expect(fmt.Sprintf("if %s '%sx' == %s ; delete %s", row, stored, column, row), "not applied")
		w.run(fmt.Sprintf("if %s '%s' == %s ; %s", row, stored, column, w.mutation(row)))
	case 3:
		var mutations []string
		for _, n := range w.Perm(12)[:1+w.IntN(5)] {
			mutations = append(mutations, w.mutation(fmt.Sprint("r", n)))
		}
		w.run(w.pick("batch ", "multirow ") + strings.Join(mutations, " ; "))
	default:
		w.run(w.mutation(row) + w.pick("", "", " async"))
	}
}

// mutation applies a put or a delete to the model, and returns its command.
func (w *workload) mutation(row string) string {
	family, qualifier := w.family(), w.qualifier()
	switch w.IntN(16) {
	case 0:
		w.model.deletePrefix(row + " ")
		return "delete " + row
	case 1:
		w.model.deletePrefix(row + " " + family)
		return "delete " + row + " " + family
	case 2, 3:
		delete(w.model, row+" "+family+":"+qualifier)
		return "delete " + row + " " + family + ":" + qualifier
	case 4, 5:
		// In the other families a surplus version could come back, until a flush has dropped it.
		column := row + " c:" + qualifier
		w.model[column] = w.model[column][min(1, len(w.model[column])):]
		return "delete " + row + " !c:" + qualifier
	}
	command, last := "put "+row, map[string]string{}
	for range 1 + w.IntN(6) {
		column, value := w.family()+":"+w.qualifier(), fmt.Sprint("v", w.IntN(1000))
		command, last[column] = command+" "+column+"="+value, value
	}
	for column, value := range last {
		w.model.put(row+" "+column, value)
	}
	return command
}

func (w *workload) read() {
	row, family, versions := w.row(), w.family(), 1+w.IntN(4)
	option := fmt.Sprint(" versions=", versions)
	switch w.IntN(5) {
	case 0:
		w.compare("get "+row+option, w.model.scan(row+" ", versions))
	case 1:
		w.compare("get "+row+" "+family+":p"+option, w.model.scan(row+" "+family+":p", versions))
	case 2:
		rows := w.model.scan("", versions)
		slices.Reverse(rows)
		w.compare("scan reversed"+option, rows)
	default:
		if len(w.unread) == 0 {
			w.closeScanner()
			w.run("open" + option)
			w.unread = append([]string{}, w.model.scan("", versions)...)
		}
		count := min(2, len(w.unread))
		w.compare("next 2", w.unread[:count])
		w.unread = w.unread[count:]
	}
}

func (w *workload) closeScanner() {
	if w.unread != nil {
		w.run("close")
		w.unread = nil
	}
}

func (w *workload) maintain() {
	switch n := w.IntN(20); {
	case n < 8:
		w.run("flush " + w.pick("", "a", "b", "c", "a c"))
	case n < 14:
		w.run(w.pick("compact ", "compact ", "major ") + w.family())
	case n < 17:
		w.run(fmt.Sprint("tick ", w.IntN(12)-6))
	case n < 18:
		w.run("alter " + strings.Join(w.families(), " "))
	case n < 19:
		w.closeScanner()
		w.run("restart")
	default:
		w.closeScanner()
		w.splitAndMerge()
	}
}

// splitAndMerge splits the region at a random row. One part loses a row and is compacted, while the other keeps
// the shared files, which still hold that row. Then the two are merged.
func (w *workload) splitAndMerge() {
	w.run("flush")
	at := []byte(w.row() + w.pick("", "x"))
	parts := []cell.Range{{End: at}, {Start: at}}
	w.Shuffle(2, func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	other := w.storesWithin(parts[1])
	w.narrow(parts[0])
	if row := w.row(); parts[0].Contains([]byte(row)) {
		w.model.deletePrefix(row + " ")
		w.run("delete " + row)
	}
	w.compare("scan versions=3", slices.DeleteFunc(w.model.scan("", 3), func(line string) bool {
		return !parts[0].Contains([]byte(strings.Fields(line)[0]))
	}))
	w.run("flush", "major "+w.family())
	for id, store := range other {
		files := slices.Concat(w.stores[id].Files, store.Files)
		slices.SortStableFunc(files, func(a, b schema.StoreFile) int { return cmp.Compare(a.Seq, b.Seq) })
		w.stores[id] = schema.Store{Files: files, Flushed: w.stores[id].Flushed}
	}
	w.run("narrow ..")
}
