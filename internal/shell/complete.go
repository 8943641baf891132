package shell

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// completionPatience is how long the Tab key waits for the server.
const completionPatience = time.Second

// complete returns the unfinished word at the end of the text, and what it could become.
func (s *Shell) complete(before string) (word string, choices []string) {
	if strings.TrimSpace(before) == "" { // An indented line that is being pasted.
		return "", []string{"  "}
	}
	if closed, open := splitQuotes(before); open != "" {
		ctx, cancel := context.WithTimeout(context.Background(), completionPatience)
		defer cancel()
		word, choices = open[1:], s.quotedChoices(ctx, strings.TrimSuffix(before, open), closed, open[:1])
	} else {
		parts := regexp.MustCompile(`(?:(\w+)\.)?(\w*)$`).FindStringSubmatch(before)
		if word, choices = parts[2], s.ruby.Names(); parts[1] != "" {
			choices = s.ruby.MethodNames(s.ruby.Variable(parts[1]))
		}
	}
	slices.Sort(choices)
	return word, slices.DeleteFunc(slices.Compact(choices), func(choice string) bool { return !strings.HasPrefix(choice, word) })
}

// splitQuotes returns the contents of the finished strings, and the one still open with its quote.
func splitQuotes(text string) (closed []string, open string) {
	for _, parts := range regexp.MustCompile(`'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|(['"].*)`).FindAllStringSubmatch(text, -1) {
		if open = parts[3]; open == "" {
			closed = append(closed, parts[1]+parts[2])
		}
	}
	return closed, open
}

// quotedChoices goes by the command: its first string is a table, a namespace or a snapshot, and later ones are families.
// If the server does not answer, there are no choices.
func (s *Shell) quotedChoices(ctx context.Context, before string, closed []string, quote string) (choices []string) {
	start := regexp.MustCompile(`^\W*(?:\w+ *= *)?(?:(\w+)\.)?(\w*)`).FindStringSubmatch(before)
	if object, ok := s.ruby.Variable(start[1]).(*ruby.Object); ok && object.Class == s.tables {
		closed = []string{object.Data.(tableReference).name.String()}
	}
	switch command := start[2]; {
	case len(closed) > 0:
		table, err := s.Client.Descriptor(ctx, schema.ParseTableName(closed[0]))
		if err != nil {
			return nil
		}
		if slices.Contains(strings.Fields(dataMethods), command) {
			return familyColumns(table)
		}
		for _, family := range table.Families {
			choices = append(choices, string(family.Name))
		}
	case command == "help":
		_, entries := readHelp()
		for _, entry := range entries {
			choices = append(choices, entry.name, entry.group)
		}
	case strings.Contains(command, "_namespace"):
		var reply pb.ListNamespacesResponse
		_ = s.Client.CallMaster(ctx, "ListNamespaces", &pb.EmptyMsg{}, &reply)
		choices = reply.GetNamespaceName()
	case strings.HasSuffix(command, "_snapshot"):
		snapshots, _ := s.Client.Snapshots(ctx)
		for _, snapshot := range snapshots {
			choices = append(choices, snapshot.GetName())
		}
	default:
		choices, _ = tableNames(ctx, s.Client, &pb.GetTableNamesRequest{IncludeSysTables: new(true)})
	}
	for i := range choices {
		choices[i] += quote
	}
	return choices
}
