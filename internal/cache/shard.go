package cache

import "sync"

const shardBits = 7

// shard is a hash table chained through the blocks themselves, so a hit touches only a bucket and
// the block. It fills one cache line.
type shard struct {
	mu           sync.Mutex
	buckets      []*Block
	blocks       int
	hits, misses int64
	_            [8]byte
}

func (s *shard) bucket(key Key) **Block { return &s.buckets[int(key.hash()>>24)&(len(s.buckets)-1)] }

func (s *shard) find(key Key) *Block {
	if s.blocks == 0 {
		return nil
	}
	b := *s.bucket(key)
	for b != nil && b.key != key {
		b = b.nextInBucket
	}
	return b
}

func (s *shard) add(b *Block) {
	if s.blocks++; 2*s.blocks > len(s.buckets) {
		old := s.buckets
		s.buckets = make([]*Block, max(8, 2*len(old)))
		for _, moved := range old {
			for moved != nil {
				next := moved.nextInBucket
				s.link(moved)
				moved = next
			}
		}
	}
	s.link(b)
}

func (s *shard) link(b *Block) {
	bucket := s.bucket(b.key)
	b.nextInBucket, *bucket = *bucket, b
}

func (s *shard) remove(b *Block) {
	link := s.bucket(b.key)
	for *link != b {
		link = &(*link).nextInBucket
	}
	*link, b.nextInBucket = b.nextInBucket, nil
	s.blocks--
}
