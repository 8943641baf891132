package memstore

import (
	"testing"

	"github.com/minkedb/minke/internal/cell"
)

const benchRows = 1_000_000

// scatter makes a key such as "user0000000000000000" the ith of a random sequence.
func scatter(key []byte, i int) {
	h := uint64(i+1) * 0x9E3779B97F4A7C15
	h = (h ^ h>>29) * 0xBF58476D1CE4E5B9
	for at := 4; at < len(key); at, h = at+1, h>>4 {
		key[at] = "0123456789abcdef"[h&15]
	}
}

func userKey() []byte { return []byte("user0000000000000000") }

func insertRows(m *Memstore, from, to int) {
	block := put(put(nil, userKey(), []byte("a"), 1), userKey(), []byte("b"), 1)
	first, rest := block.Cut()
	second, _ := rest.Cut()
	for i := from; i < to; i++ {
		scatter(first.Row(), i)
		copy(second.Row(), first.Row())
		m.Insert(block, uint64(i))
	}
}

func BenchmarkMillionRows(b *testing.B) {
	m := New()
	defer m.Release()
	insertRows(m, 0, benchRows)
	row, key := userKey(), cell.FirstOnRow(nil, userKey())
	b.Run("miss", func(b *testing.B) {
		for i := -2; b.Loop(); i-- {
			scatter(row, i)
			if _, ok := m.RowIterator(row); ok {
				b.Fatal("found an absent row")
			}
		}
	})
	b.Run("get", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			scatter(key.Row(), i%benchRows)
			it, _ := m.RowIterator(key.Row())
			for e := it.Seek(key); e.KV != nil; {
				e = it.Next()
			}
			it.Close()
		}
	})
	b.Run("next cell", func(b *testing.B) {
		it := m.Iterator()
		defer it.Close()
		for more := false; b.Loop(); more = it.Next().KV != nil {
			if !more {
				it.Seek(cell.FirstOnRow(nil, nil))
			}
		}
	})
}

func BenchmarkInsert(b *testing.B) {
	b.ReportAllocs()
	for done := 0; done < b.N; done += benchRows {
		m := New()
		insertRows(m, 0, min(benchRows, b.N-done))
		m.Release()
	}
}

func BenchmarkIncrement(b *testing.B) {
	m := New()
	defer m.Release()
	block := put(nil, userKey(), []byte("count"), 0)
	counter, _ := block.Cut()
	newest := cell.FirstOnColumn(nil, counter.Row(), family, counter.Qualifier())
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		counter.Key().SetTimestamp(int64(i / 100))
		m.Insert(block, uint64(i))
		it, _ := m.RowIterator(counter.Row())
		it.Seek(newest)
		it.Close()
	}
}

func BenchmarkWideRow(b *testing.B) {
	m := New()
	defer m.Release()
	block := put(nil, []byte("row"), userKey(), 0)
	column, _ := block.Cut()
	for i := 0; b.Loop(); i++ {
		scatter(column.Qualifier(), i)
		m.Insert(block, uint64(i))
	}
}
