package cell

import (
	"bytes"
	"reflect"
	"testing"
)

func TestLayoutIsHBasesKeyValue(t *testing.T) {
	parts := Parts{[]byte("r"), []byte("f"), []byte("q"), 5, Put, []byte("v"), Tags{}.Add(TagTTL, []byte{0, 0, 0, 0, 0, 0, 0, 9})}
	const bare = "\x00\x00\x00\x0f\x00\x00\x00\x01" + "\x00\x01r\x01fq\x00\x00\x00\x00\x00\x00\x00\x05\x04" + "v"
	c := Append(nil, parts)
	if string(c) != bare+"\x00\x0b\x00\x09\x08\x00\x00\x00\x00\x00\x00\x00\x09" || string(c.WithoutTags()) != bare {
		t.Errorf("the bytes are %q", []byte(c))
	}
	if ttl, _ := c.Tags().TTL(); ttl != 9 || !reflect.DeepEqual(c.Parts(), parts) {
		t.Errorf("read back %+v", c.Parts())
	}
}

func TestOrder(t *testing.T) {
	key := func(row, family, qualifier string, timestamp int64, kind Type) Key {
		return AppendKey(nil, []byte(row), []byte(family), []byte(qualifier), timestamp, kind)
	}
	sorted := []Key{
		FirstOnRow(nil, []byte("a")),
		key("a", "f", "", 1, DeleteFamily),
		FirstOnColumn(nil, []byte("a"), []byte("f"), []byte("q")),
		key("a", "f", "q", 2, Put),
		key("a", "f", "q", 1, DeleteColumn),
		key("a", "f", "q", 1, Put),
		LastOnColumn(nil, []byte("a"), []byte("f"), []byte("q")),
		key("a", "f", "z", 9, Put),
		key("a", "fa", "", 9, Put),
		key("a\x00", "a", "", 9, Put),
		key("\xff", "a", "", 9, Put),
	}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := Compare(a, b); got < 0 != (i < j) || got > 0 != (i > j) {
				t.Errorf("Compare(%v, %v) = %d", a, b, got)
			}
		}
	}
}

func TestRangesIntersect(t *testing.T) {
	span := func(start, end string) Range { return Range{[]byte(start), []byte(end)} }
	if got, ok := span("b", "").Intersect(span("", "d")); !ok || !got.Contains([]byte("b")) || got.Contains([]byte("a")) || got.Contains([]byte("d")) {
		t.Errorf("got %q", got)
	}
	if got, ok := span("a", "b").Intersect(span("b", "c")); ok {
		t.Errorf("neighbours share %q", got)
	}
}

func FuzzTake(f *testing.F) {
	f.Add([]byte(Block{}.AddParts(Parts{Row: []byte("r"), Family: []byte("f"), Value: []byte("v"), Tags: Tags{}.Add(1, []byte("t"))})))
	f.Fuzz(func(t *testing.T, data []byte) {
		taken, _, err := Block(data).Take(1)
		if err != nil {
			return
		}
		c, _ := taken.Cut()
		c.Tags().TTL()
		if rebuilt := Append(nil, c.Parts()); !bytes.HasPrefix(c, rebuilt) {
			t.Fatalf("%q was rebuilt as %q", []byte(c), []byte(rebuilt))
		}
	})
}
