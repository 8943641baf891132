package shell

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/minkedb/minke/internal/shell/ruby"
)

// helpText starts with the general advice. After it, "== name" starts a group, and "= name ARGUMENTS" a command's entry.
//
//go:embed help.txt
var helpText string

type helpEntry struct{ group, name, synopsis, text string }

func readHelp() (advice string, entries []helpEntry) {
	groups := strings.Split(helpText, "\n== ")
	for _, group := range groups[1:] {
		parts := strings.Split(group, "\n= ")
		for _, entry := range parts[1:] {
			synopsis, text, _ := strings.Cut(entry, "\n")
			entries = append(entries, helpEntry{strings.TrimSpace(parts[0]), strings.Fields(synopsis)[0], synopsis, strings.TrimRight(text, "\n")})
		}
	}
	return groups[0], entries
}

func usage(name string) string {
	_, entries := readHelp()
	for _, entry := range entries {
		if entry.name == name {
			return "Usage: " + entry.synopsis
		}
	}
	return ""
}

func (s *Shell) help(c *ruby.Call) ruby.Value {
	if c.Has(0) {
		return s.showHelp(ruby.ToS(c.Arg(0)))
	}
	advice, entries := readHelp()
	var text strings.Builder
	for i, width := 0, 0; i < len(entries); i++ {
		if i == 0 || entries[i].group != entries[i-1].group {
			text.WriteString("\n" + entries[i].group + ":")
			width = helpWidth
		}
		if width += 1 + len(entries[i].name); width > helpWidth {
			text.WriteString("\n ")
			width = 2 + len(entries[i].name)
		}
		text.WriteString(" " + entries[i].name)
	}
	s.say(strings.TrimSpace(text.String()) + "\n\n" + advice)
	return nil
}

const helpWidth = 78

// showHelp prints the entry of a command, or those of a group.
func (s *Shell) showHelp(topic string) ruby.Value {
	if name := aliases()[topic]; name != "" {
		topic = name
	}
	_, entries := readHelp()
	var topics, found []string
	for _, entry := range entries {
		if topics = append(topics, entry.name, entry.group); entry.name == topic || entry.group == topic {
			found = append(found, entry.synopsis+"\n\n"+entry.text+"\n")
		}
	}
	switch _, isCommand := s.commands[topic]; {
	case found != nil:
		s.say(strings.Join(found, "\n"))
	case isCommand:
		s.say(topic + " is a command of HBase's that this shell does not support.\n")
	default:
		panic(&ruby.Error{Class: ruby.NameError, Message: "Invalid command or command group name: " + topic, Hint: ruby.Suggest(topic, slices.Compact(topics)), Cause: errCommand})
	}
	return nil
}

func (s *Shell) say(text string) {
	_, _ = s.out.Write([]byte(text)) // The statement's flush reports a failure.
}
