package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// step is a statement of a transcript and its answer, in which [...] is any text within a line and <now> a recent time.
type step struct{ statement, answer string }

func readTranscript(t *testing.T, path string) (steps []step) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	inAnswer := false
	for line := range strings.Lines(string(text)) {
		if statement, ok := strings.CutPrefix(line, "hbase> "); ok {
			steps, inAnswer = append(steps, step{statement: statement}), true
		} else if inAnswer = inAnswer && line != "\n"; !inAnswer {
			continue
		} else if more, ok := strings.CutPrefix(line, "... "); ok {
			steps[len(steps)-1].statement += more
		} else {
			steps[len(steps)-1].answer += line
		}
	}
	return steps
}

var (
	timings = regexp.MustCompile(`(?m)^Took .*\n|^\n| +$`)
	recent  = regexp.MustCompile(`\b(1[6-9]|2\d)\d{11}\b|\b20[2-9]\d-\d\d-\d\d[T ][\d:.]+( UTC| \+0000)?`)
	// Answers recorded from HBase leave out progress and Java objects, and keep only the class or first line of an error.
	unrecorded = regexp.MustCompile(`(?m)^((Updating|Truncating|Disabling) .*|.* regions updated\.|Done\.|=> (\[?Java::|#<|byte\[).*)\n`)
	errorLine  = regexp.MustCompile(`(?m)^ERROR: (?:.*\b([A-Z]\w+Exception)\b.*|(.*))`)
)

func asRecorded(answer string) string {
	if parts := errorLine.FindStringSubmatch(answer); parts != nil {
		return "ERROR: " + parts[1] + parts[2] + "\n"
	}
	return unrecorded.ReplaceAllString(answer, "")
}

func play(t *testing.T, config Config, steps []step, tidy func(string) string) {
	const mark = "-- next statement --"
	var script strings.Builder
	for _, s := range steps {
		script.WriteString("warn '" + mark + "'\n" + s.statement)
	}
	output, status := pipe(t, config, script.String())
	answers := strings.Split(output, mark+"\n")[1:]
	if status != 0 || len(answers) != len(steps) {
		t.Fatalf("status %d after\n%s", status, output)
	}
	for i, s := range steps {
		got := tidy(recent.ReplaceAllString(timings.ReplaceAllString(answers[i], ""), "<now>"))
		if !regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(s.answer), `\[\.\.\.\]`, `.*`) + `$`).MatchString(got) {
			t.Errorf("hbase> %s%s--- want\n%s", s.statement, got, s.answer)
		}
	}
}

func playAll(t *testing.T, pattern string, tidy func(string) string) {
	t.Parallel()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts at %s: %v", pattern, err)
	}
	for _, path := range paths {
		if steps := readTranscript(t, path); steps != nil {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				config := newConfig(t)
				config.JSON = filepath.Base(path) == "json.txt"
				play(t, config, steps, tidy)
			})
		}
	}
}

func TestAnswersAsHBaseDoes(t *testing.T) { playAll(t, "../../interop/cases/shell/*.txt", asRecorded) }

func TestOwnBehaviour(t *testing.T) {
	playAll(t, "testdata/*.txt", func(answer string) string { return answer })
}
