// Package shell is HBase's shell: its commands, the layout of their output and its exit codes, on a client.
//
// A command fails as Ruby does, by raising: see call.check and ruby.Raise.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/shell/java"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// Config is what a shell works with.
type Config struct {
	Client *client.Client
	// Stdin supplies statements, and the answers to questions.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if set, is read instead of Stdin, and output is laid out for a person.
	Terminal *Terminal

	// StopOnError is -n: the first error ends the run with status 1, unless the script rescues it.
	StopOnError bool
	// JSON writes one JSON object a line in place of HBase's layout.
	JSON bool
	// EpochTimestamps shows timestamps as numbers, not as local times.
	EpochTimestamps bool

	// Args is the script's ARGV, and Environment its ENV.
	Args, Environment []string
	User, Version     string
	Now               func() time.Time
	Sleep             func(context.Context, time.Duration)
	Random            *rand.Rand
}

// Shell is one session. One goroutine uses it.
type Shell struct {
	Config
	ruby     *ruby.Interpreter
	out      *printer
	input    ruby.LineReader
	commands map[string]command
	// tables and locations are the classes of what get_table and locate_region return.
	tables, locations *ruby.Class
	// typed is set while statements come from a person, who has no use for line numbers and survives any error.
	typed bool
}

// New returns a shell, which has not called the server yet.
func New(config Config) *Shell {
	s := &Shell{Config: config, out: newPrinter(config), commands: allCommands()}
	if s.input = scriptLines(s.Stdin); s.Terminal != nil {
		s.input = s.Terminal.lines(s.complete)
	}
	s.ruby = ruby.New(ruby.World{
		Stdout: s.out, Stderr: s.Stderr, Gets: s.readAnswer, Sleep: s.Sleep,
		Now: s.Now, Random: s.Random, Args: s.Args, Environment: s.Environment,
	})
	java.Install(s.ruby, s.Now)
	s.defineCommands()
	return s
}

// Run runs the script, if there is one, and then standard input, and returns the exit status.
// With StopOnError a script is the whole run.
func (s *Shell) Run(ctx context.Context, script io.Reader) int {
	if script != nil {
		if status, ended := s.runAll(ctx, scriptLines(script)); ended || s.StopOnError {
			return status
		}
	}
	if s.typed = s.Terminal != nil && !s.StopOnError; s.typed {
		s.out.layout("Minke shell " + s.Version + ". Type help for the commands, and exit to leave.")
	}
	status, _ := s.runAll(ctx, s.input)
	return status
}

const (
	statusFailed      = 1
	statusInterrupted = 130
)

// runAll reports whether the session ends before the lines do.
func (s *Shell) runAll(ctx context.Context, lines ruby.LineReader) (status int, ended bool) {
	parser := s.ruby.Parse(withoutPrompts(lines))
	for {
		if err := s.out.flush(); err != nil {
			fmt.Fprintln(s.Stderr, "ERROR: cannot write the output:", err)
			return statusFailed, true
		}
		statement, err := parser.Next()
		if errors.Is(err, io.EOF) {
			return 0, false
		}
		if err == nil {
			err = s.runOne(ctx, statement)
		}
		if status, ended = s.settle(err); ended {
			_ = s.out.flush() // The run is over either way.
			return status, true
		}
	}
}

func (s *Shell) runOne(ctx context.Context, statement ruby.Statement) error {
	if s.Terminal != nil {
		var release func()
		ctx, release = s.Terminal.interruptible(ctx)
		defer release()
	}
	shown, err := s.ruby.Run(ctx, statement)
	if shown != "" {
		s.out.layout("=> " + shown)
	}
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// settle reports a statement's error, and says whether it ends the session. As in HBase, a script carries on
// after a typing mistake, but not after an exception: what follows may depend on its check.
func (s *Shell) settle(err error) (status int, ends bool) {
	if exit, ok := errors.AsType[ruby.Exit](err); ok {
		return exit.Code, true
	}
	switch failure, isRuby := errors.AsType[*ruby.Error](err); {
	case err == nil:
		return 0, false
	case errors.Is(err, errInterrupted):
		s.out.layout("Interrupted.")
		return statusInterrupted, !s.typed
	case isRuby:
		s.report(failure)
		return statusFailed, s.StopOnError || !s.typed && !failure.IsTypo()
	default:
		s.out.failure("cannot read the input: "+err.Error(), "", ruby.Position{})
		return statusFailed, true
	}
}

// report prints an error in at most two lines. The first line of a command's error is HBase's, since scripts match it.
func (s *Shell) report(err *ruby.Error) {
	message, hint := err.Message, err.Hint
	switch fromCommand := errors.Is(err, errCommand); {
	case s.JSON: // The place has fields of its own.
	case fromCommand && !s.typed:
		hint = fmt.Sprintf("At %s. %s", err.At, hint)
	case !fromCommand:
		message = fmt.Sprintf("%s: %s", err.At, message)
	}
	s.out.failure(message, hint, err.At)
}

func (s *Shell) readAnswer() (string, error) {
	if err := s.out.flush(); err != nil {
		return "", err
	}
	if s.Terminal != nil {
		return s.Terminal.answer()
	}
	return s.input(ruby.RestOfString)
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
