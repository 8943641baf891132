package region

import (
	"strings"
	"testing"
)

func TestANewerRecordIsRefused(t *testing.T) {
	f := newFixture(t, "f")
	if err := f.region.Replay(1, []byte{recordVersion + 1, 1, 1, 0, 0}); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestARecordAppliesOnce(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put r f:a=1", "put r f:a=2")
	before := f.region.view.Load().families[0].active.Counts()
	f.eachRecord(func(seq uint64, payload []byte) { f.must(f.region.Replay(seq, payload)) })
	if after := f.region.view.Load().families[0].active.Counts(); after != before {
		t.Errorf("the memstore went from %+v to %+v", before, after)
	}
}

func FuzzReplay(fuzz *testing.F) {
	seeds := newFixture(fuzz, "f", "g")
	for _, command := range []string{"put r f:a=1 g:b=2 ttl=5", "batch delete r ; put s f:a=1", "incr r f:n=#1 nonce=3"} {
		seeds.do(command)
	}
	seeds.eachRecord(func(_ uint64, payload []byte) { fuzz.Add(append([]byte(nil), payload...)) })
	fuzz.Fuzz(func(t *testing.T, payload []byte) {
		f := newFixture(t, "f", "g")
		headerErr, err := f.env.Nonces.Replay(1, payload), f.region.Replay(1, payload)
		if err == nil && headerErr != nil || err != nil && f.region.OldestUnflushed() != 0 {
			t.Errorf("a bad record was applied: %v, %v", headerErr, err)
		}
		f.must(f.log.Raise(1))
		f.do("scan raw")
	})
}
