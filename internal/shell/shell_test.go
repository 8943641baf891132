package shell

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/server"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // Transcripts show timestamps as local times.
	m.Run()
}

// newConfig starts a server for one test. Long sleeps, which wait for compactions, end when those do.
func newConfig(t testing.TB) Config {
	node, err := server.Start(server.Options{Memory: server.MinMemory})
	if err != nil {
		t.Fatal(err)
	}
	cluster := client.New(client.Config{Servers: []string{node.RPC}})
	t.Cleanup(func() {
		cluster.Close()
		if err := node.Close(); err != nil {
			t.Error(err)
		}
	})
	config := Config{
		Client: cluster, Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard, User: "tester", Version: "test",
		Now: time.Now, Random: rand.New(rand.NewPCG(1, 2)),
		Sleep: Sleep,
	}
	watcher := config
	config.Sleep = func(ctx context.Context, d time.Duration) {
		if d < time.Second {
			Sleep(ctx, d)
			return
		}
		pipe(t, watcher, "sleep 0.01 while list.any? { |name| compaction_state(name) != 'NONE' }")
	}
	return config
}

// pipe gives the input to a new shell, and returns all that it printed.
func pipe(t testing.TB, config Config, input string) (output string, status int) {
	var out strings.Builder
	config.Stdin, config.Stdout, config.Stderr = strings.NewReader(input), &out, &out
	status = New(config).Run(t.Context(), nil)
	return out.String(), status
}

func TestExitStatus(t *testing.T) {
	config := newConfig(t)
	for _, c := range []struct {
		input        string
		stop, goesOn bool
		status       int
	}{
		{"scan 'absent'", false, true, 0},
		{"scna 'absent'", false, true, 0},
		{"scan 'absent' 5", false, true, 0},
		{"raise 'stop'", false, false, 1},
		{"exit 4", false, false, 4},
		{"scan 'absent'", true, false, 1},
		{"scan 'absent' 5", true, false, 1},
		{"scan 'absent' rescue nil", true, true, 0},
		{"exit", true, false, 0},
	} {
		config.StopOnError = c.stop
		output, status := pipe(t, config, c.input+"\nputs 'went on'\n")
		if status != c.status || strings.Contains(output, "went on") != c.goesOn {
			t.Errorf("%+v: status %d after\n%s", c, status, output)
		}
	}
}

func TestInputAsEditorsAndWebPagesLeaveIt(t *testing.T) {
	const script = "x = ['é',\n  'hbase> b']\nputs x\nputs <<END\nhbase> c\nEND\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(script)
	if err != nil {
		t.Fatal(err)
	}
	config := newConfig(t)
	for name, input := range map[string]string{
		"plain":          script,
		"CRLF":           strings.ReplaceAll(script, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(script, "\n", "\r"),
		"mark":           "\uFEFF" + script,
		"UTF-16":         wide,
		"no last ending": strings.TrimSuffix(script, "\n"),
		"prompts":        strings.NewReplacer("x =", "hbase(main):001:0> x =", "  '", "hbase:002:1* '", "puts", " hbase>\u00A0puts").Replace(script),
	} {
		if output, _ := pipe(t, config, input); output != "=> [\"é\", \"hbase> b\"]\né\nhbase> b\nhbase> c\n" {
			t.Errorf("%s: %q", name, output)
		}
	}
}

func TestScriptThenStandardInput(t *testing.T) {
	for stop, want := range map[bool]string{false: "arg\npiped\n", true: "arg\n"} {
		var out strings.Builder
		config := newConfig(t)
		config.StopOnError, config.Args, config.Stdin, config.Stdout = stop, []string{"arg"}, strings.NewReader("puts 'piped'"), &out
		if New(config).Run(t.Context(), strings.NewReader("puts ARGV")); out.String() != want {
			t.Errorf("with StopOnError %v: %q", stop, out.String())
		}
	}
}

func TestSplitsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "splits")
	if err := os.WriteFile(path, []byte("\uFEFFm\r\n\\x00\r\n\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	output, _ := pipe(t, newConfig(t), "create('t', 'f', SPLITS_FILE => '"+path+"').get_splits")
	if !strings.HasSuffix(output, `=> ["\\x00", "m"]`+"\n") {
		t.Error(output)
	}
}

// cancellingWriter ends a context when the first output reaches it.
type cancellingWriter struct {
	cancel context.CancelFunc
	strings.Builder
}

func (w *cancellingWriter) Write(text []byte) (int, error) {
	w.cancel()
	return w.Builder.Write(text)
}

func TestAnEndedContextStopsAScan(t *testing.T) {
	config := newConfig(t)
	pipe(t, config, "t = create 't', 'f'; 200.times { |i| t.put i, 'f:c', 'v' * 1000 }")
	ctx, cancel := context.WithCancel(t.Context())
	out := &cancellingWriter{cancel: cancel}
	config.Stdin, config.Stdout = strings.NewReader("scan 't'\nputs 'went on'"), struct{ io.Writer }{out}
	status := New(config).Run(ctx, nil)
	if rows := strings.Count(out.String(), "column="); status != statusInterrupted || rows > 100 || !strings.HasSuffix(out.String(), "v\nInterrupted.\n") {
		t.Errorf("status %d after %d rows", status, rows)
	}
}

func TestCompletion(t *testing.T) {
	config := newConfig(t)
	config.Stdin = strings.NewReader("create_namespace 'port'; t = create 'ships', 'info', 'cargo'; create 'port:sheds', 'f'; t.snapshot 'monday'")
	s := New(config)
	s.Run(t.Context(), nil)
	for before, want := range map[string]string{
		"trunc":                        "truncate truncate_preserve truncate_region",
		"scan 'sh":                     "ships'",
		`x = count "po`:                `port:sheds"`,
		"get 'ships', 'it\\'s', '":     "cargo: info:",
		"t.put 'r', 'i":                "info:",
		"t.get_":                       "get_all_columns get_counter get_splits",
		"alter 'ships', NAME => 'c":    "cargo'",
		"scan 'ships', {STAR":          "STARTKEY STARTROW",
		"list_namespace_tables 'p":     "port'",
		"restore_snapshot '":           "monday'",
		"help 'snaps":                  "snapshot' snapshot_cleanup_enabled' snapshot_cleanup_switch' snapshots'",
		"scan 'absent', COLUMNS => 'f": "",
	} {
		if _, choices := s.complete(before); strings.Join(choices, " ") != want {
			t.Errorf("%s: %q, want %s", before, choices, want)
		}
	}
}

func TestHelpCoversEveryCommandAndItsExamplesRun(t *testing.T) {
	advice, entries := readHelp()
	commands, refused := allCommands(), refusedCommands()
	for name := range commands {
		if _, isRefused := refused[name]; !isRefused && aliases()[name] == "" && usage(name) == "" {
			t.Errorf("%s has no help", name)
		}
	}
	// The advice makes the table that the examples use, and the namespace and snapshot come before their uses.
	texts := []string{advice}
	for _, entry := range entries {
		if _, known := commands[entry.name]; !known {
			t.Errorf("%s is in the help, and is no command", entry.name)
		}
		texts = append(texts, entry.text)
	}
	var script []string
	for line := range strings.Lines(strings.Join(texts, "\n") + "\n") {
		if len(line) > 2 && line[:2] == "  " && line[2] >= 'a' {
			script = append(script, line)
		}
	}
	config := newConfig(t)
	config.StopOnError = true
	if output, status := pipe(t, config, strings.Join(script, "")); status != 0 || len(script) < 30 {
		t.Errorf("%d examples ended with %d:\n%s", len(script), status, output)
	}
}

func BenchmarkScan(b *testing.B) {
	config := newConfig(b)
	pipe(b, config, "t = create 't', 'f'; 10_000.times { |i| t.put i, 'f:c', 'v' * 100 }")
	b.ReportAllocs()
	for b.Loop() {
		config.Stdin = strings.NewReader("scan 't'")
		New(config).Run(b.Context(), nil)
	}
}

func BenchmarkStart(b *testing.B) {
	config := newConfig(b)
	for b.Loop() {
		New(config)
	}
}

// Whatever it is given, a command prints an error at worst, and the session goes on.
func TestNoCommandPanics(t *testing.T) {
	var script strings.Builder
	script.WriteString(`values = [nil, '', -1, 2**70, 'f:c', [], [['f']], {}, {NAME => 5, TTL => [], LIMIT => -2**63, TIMERANGE => 1}, Bytes]
		def try; yield; rescue; end
		def fresh; create 't', 'f' unless exists 't'; enable 't'; end
	`)
	for name := range allCommands() {
		if !strings.HasPrefix(name, "stop_") {
			fmt.Fprintf(&script, "fresh; values.each { |v| [[v], ['t', v], ['t', 'r', v], ['t', v, v, v, v]].each { |a| try { %s(*a) } } }\n", name)
		}
	}
	config := newConfig(t)
	config.StopOnError = true
	if status := New(config).Run(t.Context(), strings.NewReader(script.String())); status != 0 {
		t.Errorf("status %d", status)
	}
}
