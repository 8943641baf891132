package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// configFile gives flags their values by name. The command line and the environment come before it.
type configFile map[string]any

func loadConfig(file io.Reader) (kong.Resolver, error) {
	config := configFile{}
	err := toml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).Decode(&config)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("line %d of the config file: %w (text needs quotes, as in memory = \"4GiB\")", line, err)
	}
	return config, err
}

// Validate refuses a key that is no command's flag, since a misspelt one would silently keep its default.
func (c configFile) Validate(app *kong.Application) error {
	unknown := maps.Clone(c)
	err := kong.Visit(app, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			delete(unknown, flag.Name)
		}
		return next(nil)
	})
	if len(unknown) > 0 {
		return fmt.Errorf("the config file sets %q, which no command has as a flag", slices.Sorted(maps.Keys(unknown)))
	}
	return err
}

func (c configFile) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
		return nil, nil
	}
	if number, ok := c[flag.Name].(int64); ok {
		return fmt.Sprint(number), nil
	}
	return c[flag.Name], nil
}

// byteSize is a flag such as 512MiB or 8GB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > 1<<60 {
		return fmt.Errorf("%q is not a size such as 512MiB or 8GiB", text)
	}
	*s = byteSize(size)
	return nil
}
