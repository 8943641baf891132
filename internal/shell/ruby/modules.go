package ruby

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"math"
	"math/big"
	"strings"
)

func (in *Interpreter) defineModules() {
	environment := &Hash{}
	for _, pair := range in.world.Environment {
		name, value, _ := strings.Cut(pair, "=")
		environment.Set(NewString(name), NewString(value))
	}
	in.constants["ENV"], in.constants["ARGV"] = environment, Strings(in.world.Args)

	in.defineClass("Math", nil, nil, mathFunctions()).Constants = map[string]Value{"PI": math.Pi, "E": math.E}
	in.defineClass("Random", nil, Methods{"rand": random}, Methods{
		"rand": random,
		"new":  func(c *Call) Value { return &Object{Class: c.Self.(*Class)} },
	})
	in.defineClass("Digest", nil, nil, nil).Constants = map[string]Value{
		"MD5": digest("MD5", md5.New), "SHA1": digest("SHA1", sha1.New), "SHA256": digest("SHA256", sha256.New),
	}
	in.defineClass("JSON", nil, nil, Methods{"generate dump": func(c *Call) Value { return NewString(JSON(c.Arg(0))) }})
	in.defineClass("Base64", nil, nil, Methods{
		"strict_encode64": func(c *Call) Value { return NewString(base64.StdEncoding.EncodeToString([]byte(c.Text(0)))) },
		"decode64 strict_decode64": func(c *Call) Value {
			data, err := base64.StdEncoding.DecodeString(c.Text(0))
			if err != nil {
				Raise(ArgumentError, "%v", err)
			}
			return NewBinary(string(data))
		},
	})
	in.defineClass("SecureRandom", nil, nil, Methods{
		"hex": func(c *Call) Value { return NewString(hex.EncodeToString(secureBytes(ToInt(c.Or(0, int64(16)))))) },
		"uuid": func(*Call) Value {
			b := secureBytes(16)
			b[6], b[8] = b[6]&0x0F|0x40, b[8]&0x3F|0x80
			return NewString(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
		},
	})
}

func secureBytes(size int64) []byte {
	checkItems(int(size))
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

func mathFunctions() Methods {
	functions := Methods{}
	for name, f := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "log": math.Log, "log2": math.Log2, "log10": math.Log10, "exp": math.Exp, "sin": math.Sin, "cos": math.Cos,
	} {
		functions[name] = func(c *Call) Value { return f(ToFloat(c.Arg(0))) }
	}
	return functions
}

func digest(name string, start func() hash.Hash) *Class {
	sum := func(c *Call) []byte {
		h := start()
		h.Write([]byte(c.Text(0)))
		return h.Sum(nil)
	}
	return NewClass("Digest::"+name, nil, Methods{
		"digest":    func(c *Call) Value { return NewBinary(string(sum(c))) },
		"hexdigest": func(c *Call) Value { return NewString(hex.EncodeToString(sum(c))) },
	})
}

// JSON is Ruby's to_json. A hash keeps its order, and what JSON has no form for becomes its to_s.
func JSON(v Value) string {
	var out String
	writeJSON(&out, v, 0)
	return out.Text()
}

func writeJSON(out *String, v Value, depth int) {
	checkNesting(depth)
	separator := ""
	switch v := v.(type) {
	case nil:
		out.add("null")
	case bool, int64, *big.Int:
		out.add(Inspect(v))
	case *Array:
		out.add("[")
		for _, item := range v.Items {
			out.add(separator)
			writeJSON(out, item, depth+1)
			separator = ","
		}
		out.add("]")
	case *Hash:
		out.add("{")
		for key, item := range v.All() {
			out.add(separator + jsonString(ToS(key)) + ":")
			writeJSON(out, item, depth+1)
			separator = ","
		}
		out.add("}")
	default:
		if f, ok := v.(float64); ok && !math.IsInf(f, 0) && !math.IsNaN(f) {
			out.add(formatFloat(f))
		} else {
			out.add(jsonString(ToS(v)))
		}
	}
}

func jsonString(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	raiseIO(encoder.Encode(text))
	return strings.TrimSuffix(out.String(), "\n")
}
