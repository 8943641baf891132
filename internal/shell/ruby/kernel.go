package ruby

import (
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// writingMethods are the methods of anything that can be written to.
func writingMethods(stream func(*Call) io.Writer) Methods {
	write := func(c *Call, text string) {
		if _, err := io.WriteString(stream(c), text); err != nil {
			Raise(ioError, "%v", err)
		}
	}
	return Methods{
		"puts": func(c *Call) Value {
			lines := flatten(c.Rest(0), -1, 0)
			if len(lines) == 0 {
				write(c, "\n")
			}
			for _, line := range lines {
				write(c, strings.TrimSuffix(ToS(line), "\n")+"\n")
			}
			return nil
		},
		"print": func(c *Call) Value {
			for _, v := range c.Rest(0) {
				write(c, ToS(v))
			}
			return nil
		},
		"printf": func(c *Call) Value { write(c, sprintf(c.Text(0), c.Rest(1))); return nil },
		"write":  func(c *Call) Value { write(c, ToS(c.Arg(0))); return int64(len(ToS(c.Arg(0)))) },
		"<<":     func(c *Call) Value { write(c, ToS(c.Arg(0))); return c.Self },
	}
}

func outputFunctions() Methods {
	out := writingMethods(func(c *Call) io.Writer { return c.world.Stdout })
	warn := writingMethods(func(c *Call) io.Writer { return c.world.Stderr })["puts"]
	return Methods{
		"puts": out["puts"], "print": out["print"], "printf": out["printf"], "warn": warn,
		"p pp": func(c *Call) Value {
			for _, v := range c.Rest(0) {
				c.Invoke(out["puts"], nil, c.Name, []Value{NewString(Inspect(v))}, nil)
			}
			return packed(c.Rest(0))
		},
		"format sprintf": func(c *Call) Value { return NewString(sprintf(c.Text(0), c.Rest(1))) },
		"abort": func(c *Call) Value {
			if c.Has(0) {
				warn(c)
			}
			panic(Exit{1})
		},
	}
}

// packed returns several values as one: nil, the only one, or an array.
func packed(values []Value) Value {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	default:
		return NewArray(values...)
	}
}

func kernelFunctions() Methods {
	return Methods{
		"exit quit exit!": exit,
		"raise fail":      raise,
		"lambda proc":     makeProc,
		"gets":            gets,
		"rand":            random,
		"load source":     func(c *Call) Value { c.runFile(c.Text(0)); return true },
		"require":         require,
		"loop": enumerating(func(c *Call) Value {
			for {
				c.CheckInterrupt()
				c.Yield()
			}
		}),
		"sleep": func(c *Call) Value {
			seconds := ToFloat(c.Arg(0))
			c.world.Sleep(c.ctx, time.Duration(min(seconds, math.MaxInt32)*float64(time.Second)))
			c.CheckInterrupt()
			return int64(math.Round(seconds))
		},
		"String": func(c *Call) Value { return NewString(ToS(c.Arg(0))) },
		"Array":  func(c *Call) Value { return NewArray(c.toArray(c.Arg(0))...) },
		"Integer": func(c *Call) Value {
			s, ok := c.Arg(0).(*String)
			if !ok {
				return rounded(c.Arg(0), math.Trunc)
			}
			base := 0
			if c.Has(1) {
				base = radix(c.Arg(1))
			}
			return strictInteger(s, base)
		},
		"Float": func(c *Call) Value { return strictFloat(c.Arg(0)) },
	}
}

func strictInteger(s *String, base int) Value {
	checkBits(int64(len(s.Text())))
	n, ok := new(big.Int).SetString(strings.TrimSpace(s.Text()), base)
	if !ok {
		Raise(ArgumentError, "invalid value for Integer(): %.60s", Inspect(s))
	}
	return integer(n)
}

func strictFloat(v Value) float64 {
	f, err := strconv.ParseFloat(strings.TrimSpace(ToS(v)), 64)
	if err != nil {
		Raise(ArgumentError, "invalid value for Float(): %.60s", Inspect(v))
	}
	return f
}

func exit(c *Call) Value {
	switch code := c.Or(0, true); code {
	case true:
		panic(Exit{0})
	case false:
		panic(Exit{1})
	default:
		panic(Exit{int(ToInt(code))})
	}
}

func raise(c *Call) Value {
	switch first := c.Or(0, c.globals["$!"]).(type) {
	case *Class:
		panic(As[*Error](c.Send(first, "new", c.Rest(1), nil), "an exception"))
	case *Error:
		panic(first)
	case nil:
		panic(&Error{Class: RuntimeError, Message: "unhandled exception"})
	default:
		panic(&Error{Class: RuntimeError, Message: ToS(first)})
	}
}

func gets(c *Call) Value {
	line, err := c.world.Gets()
	c.CheckInterrupt()
	if errors.Is(err, io.EOF) {
		return nil
	}
	raiseIO(err)
	return NewString(line + "\n")
}

func random(c *Call) Value {
	source := c.world.Random
	switch limit := c.Or(0, nil).(type) {
	case *span:
		if _, ok := limit.last.(float64); ok {
			return ToFloat(limit.first) + source.Float64()*(ToFloat(limit.last)-ToFloat(limit.first))
		}
		if size := ToInt(limit.size()); size > 0 {
			return ToInt(limit.first) + source.Int64N(size)
		}
		return nil
	case nil:
	default:
		if n := ToInt(limit); n > 0 {
			return source.Int64N(n)
		}
	}
	return source.Float64()
}

func require(c *Call) Value {
	if !oneOf(c.Text(0), "java time date json digest digest/md5 digest/sha1 digest/sha2 securerandom base64 pp") {
		Raise(loadError, "the library %s is outside the Ruby that this shell runs", c.Text(0))
	}
	return true
}

// runFile runs a script with variables of its own.
func (in *Interpreter) runFile(path string) {
	parser := &Parser{cursor: cursor{read: Lines(strings.TrimPrefix(readFile(path), "\uFEFF"))}, top: newScope(nil)}
	top := &frame{in: in}
	in.depth += maxDepth / 100 // a file that loads itself stops early
	err := in.Try(func() {
		for {
			statement, err := parser.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				panic(err)
			}
			top.eval(statement.body)
		}
	})
	in.depth -= maxDepth / 100
	if err != nil {
		if err.Hint == "" {
			err.Hint = "The place is in " + path + "."
		}
		panic(err)
	}
}
