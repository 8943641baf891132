package ruby

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func raiseIO(err error) {
	if err != nil {
		Raise(ioError, "%v", err)
	}
}

func readAll(r io.Reader) string {
	data, err := io.ReadAll(io.LimitReader(r, maxStringBytes+1))
	raiseIO(err)
	checkBytes(len(data), 1)
	return string(data)
}

func readFile(path string) string {
	file, err := os.Open(path)
	raiseIO(err)
	defer file.Close()
	return readAll(file)
}

// openFile is the data of a File.
type openFile struct {
	*os.File
	lines *bufio.Reader
}

func fileOf(c *Call) *openFile { return c.Self.(*Object).Data.(*openFile) }

// readingMethods are the methods of anything that has a gets.
func readingMethods(gets Function) Methods {
	eachLine := func(c *Call, visit func(Value)) {
		options, _ := c.Or(0, nil).(*Hash)
		for line := gets(c); line != nil; line = gets(c) {
			if c.CheckInterrupt(); options != nil {
				if chomp, _ := options.Get(Symbol("chomp")); Truthy(chomp) {
					line = c.Send(line, "chomp", nil, nil)
				}
			}
			visit(line)
		}
	}
	return Methods{
		"gets":           gets,
		"each_line each": enumerating(func(c *Call) Value { eachLine(c, func(line Value) { c.Yield(line) }); return nil }),
		"readlines": func(c *Call) Value {
			lines := NewArray()
			eachLine(c, func(line Value) { lines.push(line) })
			return lines
		},
		"read": func(c *Call) Value {
			text := &String{}
			eachLine(c, func(line Value) { text.add(ToS(line)) })
			return text
		},
	}
}

func fileGets(c *Call) Value {
	line := &String{}
	for {
		piece, err := fileOf(c).lines.ReadSlice('\n')
		line.add(string(piece))
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF) && line.Text() == "":
			return nil
		case errors.Is(err, io.EOF):
			return line
		default:
			raiseIO(err)
			return line
		}
	}
}

// withFile opens the file that the first argument names. With a block it runs that, and closes the file.
func withFile(c *Call, mode string, block *Proc) Value {
	flags, known := map[string]int{
		"r": os.O_RDONLY, "w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "a": os.O_WRONLY | os.O_CREATE | os.O_APPEND,
	}[strings.TrimRight(mode, "bt+")]
	if !known {
		Raise(ArgumentError, "the mode of a file must be r, w or a, not %s", mode)
	}
	file, err := os.OpenFile(c.Text(0), flags, 0o666)
	raiseIO(err)
	object := &Object{c.Self.(*Class), &openFile{file, bufio.NewReader(file)}}
	if block == nil {
		return object
	}
	defer file.Close()
	return block.run(object)
}

// onFile returns a static method that opens a file and calls one of its methods.
func onFile(mode, method string) Function {
	return func(c *Call) Value {
		return withFile(c, mode, &Proc{run: func(file ...Value) Value { return c.Send(file[0], method, c.Rest(1), c.Block) }})
	}
}

func (in *Interpreter) defineStreams() {
	unbuffered := Methods{"flush sync": identity, "sync=": func(c *Call) Value { return c.Arg(0) }}
	output := NewClass("IO", joined(unbuffered, writingMethods(func(c *Call) io.Writer { return c.Self.(*Object).Data.(io.Writer) })), nil)
	for name, stream := range map[string]*Object{
		"stdout": {output, in.world.Stdout}, "stderr": {output, in.world.Stderr}, "stdin": {NewClass("IO", readingMethods(gets), nil), nil},
	} {
		in.globals["$"+name], in.constants[strings.ToUpper(name)] = stream, stream
	}
	in.constants["IO"] = in.defineClass("File", nil,
		joined(unbuffered, readingMethods(fileGets), writingMethods(func(c *Call) io.Writer { return fileOf(c) }), Methods{
			"close": func(c *Call) Value { raiseIO(fileOf(c).Close()); return nil },
		}),
		Methods{
			"open new":  func(c *Call) Value { return withFile(c, c.TextOr(1, "r"), c.Block) },
			"read":      func(c *Call) Value { return NewString(readFile(c.Text(0))) },
			"readlines": onFile("r", "readlines"),
			"foreach":   enumerating(onFile("r", "each_line")),
			"write":     onFile("w", "write"),
			"basename":  func(c *Call) Value { return NewString(strings.TrimSuffix(filepath.Base(c.Text(0)), c.TextOr(1, ""))) },
			"join":      func(c *Call) Value { return join(c.Rest(0), "/") },
			"exist? exists?": func(c *Call) Value {
				_, err := os.Stat(c.Text(0))
				return !errors.Is(err, fs.ErrNotExist)
			},
		})
}
