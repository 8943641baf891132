package ruby

import (
	"io"
	"testing"
)

const awkwardValues = `nil, 0, -1, 3, 2**63 - 1, -2**63, 2**70, -1.5, 0.0 / 0, '', 'a-z', "é\xFF%", :size, [], [[1, 2], nil, 'a'], {'a' => 1}, -9..2, 'a'..'c', /(a)|/`

// A method may refuse any arguments, but only with a Ruby exception.
func TestNoMethodPanics(t *testing.T) {
	in := newInterpreter(io.Discard)
	parse := func(source string) node {
		statement, err := in.Parse(Lines(source)).Next()
		if err != nil {
			t.Fatal(err)
		}
		return statement.body.(sequence)[0]
	}
	values := parse("[" + awkwardValues + "]").(arrayLiteral)
	receivers := append(parse(`[Time.at(0), 'a'.match(/(b)?/), [1].each, Array, Hash, String, Regexp, Time, Math, SecureRandom]`).(arrayLiteral), values...)
	lists := [][]node{nil}
	for _, first := range values {
		lists = append(lists, []node{first}, []node{first, first}, []node{values[1], first}, []node{first, values[2]})
	}
	// The block ends the loops that would not end by themselves.
	block := parse("proc { |v| raise 'enough' if ($calls += 1) > 5; v }")
	for _, receiver := range receivers {
		for _, name := range in.MethodNames(in.main.eval(receiver)) {
			for _, args := range lists {
				for _, block := range []node{nil, block} {
					in.globals["$calls"] = int64(0)
					thrown := in.catch(func() { in.main.eval(&call{receiver: receiver, name: name, args: args, block: block}) })
					if _, raised := thrown.(*Error); thrown != nil && !raised {
						t.Errorf("%s.%s%s: %v", Inspect(in.main.eval(receiver)), name, Inspect(in.main.eval(arrayLiteral(args))), thrown)
					}
				}
			}
		}
	}
}
