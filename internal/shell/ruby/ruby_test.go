package ruby

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newInterpreter(out io.Writer) *Interpreter {
	return New(World{
		Stdout: out, Stderr: out,
		Gets:   func() (string, error) { return "", io.EOF },
		Sleep:  func(context.Context, time.Duration) {},
		Now:    func() time.Time { return time.Unix(1e9, 0) },
		Random: rand.New(rand.NewPCG(1, 2)),
		Args:   []string{"first"}, Environment: []string{"HOME=/home/a=b"},
	})
}

// runAll carries on after errors, and returns the last value and every error.
func runAll(ctx context.Context, in *Interpreter, source string) (shown string, failures []error) {
	for parser := in.Parse(Lines(source)); ; {
		statement, err := parser.Next()
		if errors.Is(err, io.EOF) {
			return shown, failures
		}
		if err == nil {
			shown, err = in.Run(ctx, statement)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
}

type example struct{ source, want string }

func examples(t testing.TB) (all []example) {
	for _, name := range []string{"language.rb", "library.rb"} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		pending := ""
		for line := range strings.Lines(string(text)) {
			source, want, ends := strings.Cut(line, " #=> ")
			if pending += source; ends {
				all, pending = append(all, example{pending, strings.TrimSpace(want)}), ""
			}
		}
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		got, failures := runAll(t.Context(), newInterpreter(io.Discard), e.source)
		if failure, ok := errors.AsType[*Error](errors.Join(failures...)); ok {
			got = string(failure.Class)
		} else if got == "" {
			got = "nil"
		}
		if got != e.want {
			t.Errorf("%s\n got %s %v\nwant %s", e.source, got, failures, e.want)
		}
	}
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"puts ‘a’":                      "line 1, column 6: ‘ is a typographic (curly) quote",
		"“a”":                           "line 1, column 1: “ is a typographic (curly) quote",
		"puts '船'，1":                    "line 1, column 9: ， is a full-width character; type a plain ,",
		"\nputs 'a":                     "line 2, column 6: the string that starts here has no closing '",
		"if true\n1":                    "line 1, column 1: the input ends inside",
		"puts 'a' {1 => 2}":             "line 1, column 10: unexpected '{'; is a comma",
		"puts({'a', 1})":                "line 1, column 10: expected =>",
		"class A\nend":                  "line 1, column 1: 'class' is outside",
		"x = 1\n  x.flip":               "line 2, column 5: undefined or unsupported method 'flip' for Integer",
		"[1].each { |v|\n v / 0 }":      "line 2, column 4: divided by 0",
		"'a'.upcase(:turkic)":           "line 1, column 5: wrong number of arguments",
		`"\xZZ"`:                        "line 1, column 4: the escape needs hexadecimal digits",
		"x = 089":                       "line 1, column 5: 089 is not a number",
		"`ls`":                          "line 1, column 1: running a program",
		"break":                         "line 1, column 1: 'break' has nothing to leave",
		"def f; f end; f":               "stack level too deep",
		"'a' * 10 ** 12":                "a string holds at most",
		"Array.new(10 ** 12)":           "a collection holds at most",
		"9 ** 9 ** 9":                   "an integer holds at most",
		"a = []; a << a":                "contains itself",
		strings.Repeat("[", 1e4):        "nested more than",
		strings.Repeat("!", 1e4):        "nested more than",
		strings.Repeat(`"#{`, 1e3):      "nested more than",
		strings.Repeat("1+", 6e4) + "1": "stack level too deep",
	} {
		_, failures := runAll(t.Context(), newInterpreter(io.Discard), source)
		if len(failures) != 1 || !strings.Contains(failures[0].Error(), want) {
			t.Errorf("%.40q: got %v, want one error with %q", source, failures, want)
		}
	}
}

func TestNoPartOfABrokenStatementRuns(t *testing.T) {
	for _, broken := range []string{
		"if false\n puts ‘a’\n puts 'inside'\n for i in 1..2 do puts i if i end\nend",
		"[1].each do |v|\n v v v ? \n 1\n puts 'inside'\nend",
		"puts 1 2,\n puts('inside')",
		"puts 'inside'; puts 1 2",
	} {
		var out strings.Builder
		_, failures := runAll(t.Context(), newInterpreter(&out), broken+"\nputs 'after'")
		if out.String() != "after\n" || len(failures) != 1 {
			t.Errorf("%q printed %q with %v", broken, out.String(), failures)
		}
	}
}

func TestReadsOnlyTheLinesThatAStatementNeeds(t *testing.T) {
	var asked []Pending
	lines := Lines("# note\nputs 1,\n'a\nb'\nnext one")
	parser := newInterpreter(io.Discard).Parse(func(pending Pending) (string, error) {
		asked = append(asked, pending)
		return lines(pending)
	})
	if _, err := parser.Next(); err != nil {
		t.Fatal(err)
	}
	if string(asked) != string([]Pending{NewStatement, NewStatement, RestOfStatement, RestOfString}) {
		t.Errorf("asked for %v", asked)
	}
}

func TestAnEndedContextStopsAnyLoop(t *testing.T) {
	for _, source := range []string{"stop; loop {}", "begin; stop; 1 while true; rescue Exception; retry; end", "stop.times {}", "(1..stop).sum"} {
		ctx, cancel := context.WithCancel(t.Context())
		in := newInterpreter(io.Discard)
		in.Define("stop", func(*Call) Value { time.AfterFunc(time.Millisecond, cancel); return int64(1 << 60) })
		if _, failures := runAll(ctx, in, source); !errors.Is(errors.Join(failures...), context.Canceled) {
			t.Errorf("%s: %v", source, failures)
		}
	}
}

func TestOutputFilesAndExit(t *testing.T) {
	var out strings.Builder
	in := newInterpreter(&out)
	in.SetConstant("PATH", NewString(filepath.Join(t.TempDir(), "script.rb")))
	_, failures := runAll(t.Context(), in, `
File.open(PATH, 'w') { |f| f.puts 'def loaded; 7 end', '# end' }
load PATH
puts [loaded, [nil]], ARGV[0], ENV['HOME'], Time.now.to_i
p File.readlines(PATH, chomp: true).last
File.foreach(PATH).with_index { |line, i| print i, line[0] }
printf "%3d\n", 4
begin; exit 3; rescue Exception; ensure; $stdout.puts 'ensured'; end`)
	if want := "7\n\nfirst\n/home/a=b\n1000000000\n\"# end\"\n0d1#  4\nensured\n"; out.String() != want {
		t.Errorf("printed %q, want %q", out.String(), want)
	}
	if len(failures) != 1 || !errors.Is(failures[0], Exit{3}) {
		t.Errorf("failures: %v", failures)
	}
}

func FuzzRun(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		in := newInterpreter(io.Discard)
		for _, name := range []string{"File", "IO", "load", "source"} {
			delete(in.constants, name)
			delete(in.functions, name)
		}
		_, failures := runAll(ctx, in, source)
		for _, err := range failures {
			if failure, ok := errors.AsType[*Error](err); ok && failure.At.Line == 0 {
				t.Errorf("an error without a place: %v", err)
			}
		}
	})
}

func BenchmarkLoop(b *testing.B) {
	in := newInterpreter(io.Discard)
	for b.Loop() {
		runAll(b.Context(), in, `1000.times { |i| "row#{i * 2 + 1}".rjust(9, '0') }`)
	}
}
