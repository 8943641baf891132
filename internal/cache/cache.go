// Package cache keeps blocks of store files in memory.
package cache

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/minkedb/minke/internal/slab"
)

// Key names a block: a file id from NewFileID, and the block's offset in that file.
type Key struct {
	File   uint64
	Offset int64
}

func (k Key) hash() uint64 {
	h := (k.File*0xD6E8FEB86659FD93 + uint64(k.Offset)) * 0x9E3779B97F4A7C15
	return (h ^ h>>32) * 0x9E3779B97F4A7C15
}

// Priority says how hard the cache holds on to a block.
type Priority uint8

const (
	// Normal blocks must be read again soon to stay.
	Normal Priority = iota
	// High is for IN_MEMORY families, indexes and bloom filters. Up to a quarter of the cache is
	// theirs whatever else is read; beyond that they compete as blocks that have proved useful.
	High
)

// Cache is safe for concurrent use. A hit takes one shard's lock; changes also take the cache's.
type Cache struct {
	shards   [1 << shardBits]shard
	lastFile atomic.Uint64

	mu        sync.Mutex // taken before a shard's
	policy    policy
	files     map[uint64]*Block // the head of each file's list
	evictions int64
}

// New returns an empty cache that holds at most capacity bytes. With none, it keeps nothing.
func New(capacity int64) *Cache {
	return &Cache{policy: policy{capacity: capacity}, files: map[uint64]*Block{}}
}

// NewFileID returns an id that no other file has had in this cache.
func (c *Cache) NewFileID() uint64 { return c.lastFile.Add(1) }

func (c *Cache) shard(key Key) *shard { return &c.shards[key.hash()>>(64-shardBits)] }

// Get returns the block with a reference that the caller must release, or nil.
func (c *Cache) Get(key Key) *Block {
	s := c.shard(key)
	s.mu.Lock()
	b := s.find(key)
	if b == nil {
		s.misses++
	} else {
		s.hits++
		b.Retain()
		if b.hits.Load() < maxHits {
			b.hits.Add(1)
		}
	}
	s.mu.Unlock()
	return b
}

// Peek is Get for background work: it counts as neither a hit nor a miss.
func (c *Cache) Peek(key Key) *Block {
	s := c.shard(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.find(key)
	if b != nil {
		b.Retain()
	}
	return b
}

// Add caches a new block, evicting others to make room. The caller keeps its own reference.
// Nothing happens if the key is cached already, or if the block would take over half of the cache.
func (c *Cache) Add(key Key, b *Block, priority Priority) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.cost() <= c.policy.capacity/2 && c.publish(key, b) {
		for c.policy.bytes()+b.cost() > c.policy.capacity {
			c.evict()
		}
		c.policy.admit(b, priority)
	}
}

// AddIfRoom is Add for blocks that nobody has asked for yet, from flushes and compactions.
// It evicts nothing, and reports whether it cached the block.
func (c *Cache) AddIfRoom(key Key, b *Block, priority Priority) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.policy.bytes()+b.cost() > c.policy.capacity || !c.publish(key, b) {
		return false
	}
	c.policy.admit(b, priority)
	return true
}

// HasRoom reports whether AddIfRoom would now take a block of the size, so that none is built in vain.
func (c *Cache) HasRoom(size int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.policy.bytes()+int64(slab.Rounded(size))+blockOverhead <= c.policy.capacity
}

// SetCapacity changes the limit, and evicts down to it before it returns.
func (c *Cache) SetCapacity(capacity int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.policy.capacity = max(0, capacity)
	for evicted := 1; c.policy.bytes() > c.policy.capacity; evicted++ {
		c.evict()
		c.yield(evicted)
	}
}

// DropFile removes a file's blocks, at a cost that depends only on their number.
func (c *Cache) DropFile(file uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for dropped := 1; c.files[file] != nil; dropped++ {
		c.remove(c.files[file])
		c.yield(dropped)
	}
}

// yield lets readers that have missed in, now and then during a long removal.
func (c *Cache) yield(removed int) {
	if removed%256 == 0 {
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
	}
}

// publish makes the block findable by key and by file, unless the key is taken.
func (c *Cache) publish(key Key, b *Block) bool {
	s := c.shard(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.find(key) != nil {
		return false
	}
	b.Retain()
	b.key = key
	b.hits.Store(0)
	s.add(b)
	if b.nextInFile = c.files[key.File]; b.nextInFile != nil {
		b.nextInFile.prevInFile = b
	}
	c.files[key.File] = b
	return true
}

func (c *Cache) evict() {
	c.remove(c.policy.victim())
	c.evictions++
}

func (c *Cache) remove(b *Block) {
	s := c.shard(b.key)
	s.mu.Lock()
	s.remove(b)
	s.mu.Unlock()
	b.queue.remove(b)
	if b.nextInFile != nil {
		b.nextInFile.prevInFile = b.prevInFile
	}
	switch {
	case b.prevInFile != nil:
		b.prevInFile.nextInFile = b.nextInFile
	case b.nextInFile != nil:
		c.files[b.key.File] = b.nextInFile
	default:
		delete(c.files, b.key.File)
	}
	b.prevInFile, b.nextInFile = nil, nil
	b.Release()
}

// Stats describes a cache. Bytes includes each block's bookkeeping.
type Stats struct {
	Capacity, Bytes, Blocks int64
	Hits, Misses, Evictions int64
}

// Stats returns the cache's size now, and its counts since it was made.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	stats := Stats{Capacity: c.policy.capacity, Bytes: c.policy.bytes(), Blocks: int64(c.policy.blocks()), Evictions: c.evictions}
	c.mu.Unlock()
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		stats.Hits += s.hits
		stats.Misses += s.misses
		s.mu.Unlock()
	}
	return stats
}
