package region

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, script := range strings.Split("\n"+string(text), "\n# ")[1:] {
			title, steps, _ := strings.Cut(script, "\n")
			t.Run(filepath.Base(path)+"/"+title, func(t *testing.T) { runScript(t, steps) })
		}
	}
}

func runScript(t *testing.T, script string) {
	steps := strings.Split("\n"+script, "\n> ")[1:]
	f := newFixture(t, strings.Fields(strings.TrimPrefix(steps[0], "create"))...)
	for _, step := range steps[1:] {
		command, want, _ := strings.Cut(step, "\n")
		f.expect(command, strings.TrimSpace(want))
	}
}
