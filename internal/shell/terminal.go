package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"

	"github.com/minkedb/minke/internal/shell/ruby"
)

var errInterrupted = errors.New("interrupted")

// Terminal reads the process's standard input with line editing and history.
type Terminal struct {
	editor *liner.State
	// ordinary is the mode in which statements run, and editing the one in which lines are read.
	ordinary, editing liner.ModeApplier
	history           io.WriteCloser
}

// IsTerminal reports whether a person is at both ends of the process.
func IsTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// OpenTerminal takes over the terminal until Close.
func OpenTerminal() (*Terminal, error) {
	ordinary, err := liner.TerminalMode()
	if err != nil {
		return nil, err
	}
	t := &Terminal{editor: liner.NewLiner(), ordinary: ordinary}
	t.editor.SetCtrlCAborts(true)
	t.editor.SetMultiLineMode(true)
	t.editor.SetTabCompletionStyle(liner.TabPrints)
	if t.editing, err = liner.TerminalMode(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, ordinary.ApplyMode()
}

// KeepHistory recalls the lines in a file and adds each new one to it. Lines hold data, so only the user can read it.
func (t *Terminal) KeepHistory(path string) error {
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(old)) {
		t.editor.AppendHistory(strings.TrimSuffix(line, "\n"))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if t.history = file; bytes.Count(old, []byte("\n")) > 2*liner.HistoryLimit {
		if err = file.Truncate(0); err == nil {
			_, err = t.editor.WriteHistory(file)
		}
	}
	return err
}

// Close gives the terminal back as it was.
func (t *Terminal) Close() error {
	if t.history != nil {
		return errors.Join(t.history.Close(), t.editor.Close())
	}
	return t.editor.Close()
}

func (t *Terminal) width() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // Zero, if it is unknown, means no padding.
	return width
}

func (t *Terminal) read(prompt string) (string, error) {
	if err := t.editing.ApplyMode(); err != nil {
		return "", err
	}
	line, err := t.editor.Prompt(prompt)
	switch {
	case errors.Is(err, liner.ErrPromptAborted):
		err = errInterrupted
	case errors.Is(err, io.EOF):
		fmt.Println()
	}
	return line, errors.Join(err, t.ordinary.ApplyMode())
}

// answer reads a line that is no statement, and so is not remembered.
func (t *Terminal) answer() (string, error) { return t.read("") }

// lines returns the reader of statements. The prompt counts lines, as errors do, and ends in * within a statement.
func (t *Terminal) lines(complete func(before string) (word string, choices []string)) ruby.LineReader {
	t.editor.SetWordCompleter(func(line string, cursor int) (head string, choices []string, tail string) {
		before := string([]rune(line)[:cursor])
		word, choices := complete(before)
		return strings.TrimSuffix(before, word), choices, line[len(before):]
	})
	number := 1
	return func(pending ruby.Pending) (string, error) {
		line, err := t.read(fmt.Sprintf("minke:%03d%c ", number, ">*\""[pending]))
		if err != nil {
			return "", err
		}
		// A line that starts with a space stays out of the history, as in Bash.
		if number++; line != "" && (line[0] != ' ' || pending != ruby.NewStatement) {
			if t.editor.AppendHistory(line); t.history != nil {
				fmt.Fprintln(t.history, line)
			}
		}
		return line, nil
	}
}

// interruptible returns a context that Ctrl-C ends. A second Ctrl-C ends the process.
func (t *Terminal) interruptible(ctx context.Context) (context.Context, func()) {
	ctx, release := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, release)
	return ctx, release
}
