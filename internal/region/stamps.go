package region

// stamps chooses server timestamps, so that calls microseconds apart mean what they would mean in HBase,
// where they rarely share a millisecond. It remembers what was written with the newest stamp, and
// tells when a write would be hidden by a marker there, or would replace a version that should stay.
// It is guarded by Region.mu.
type stamps struct {
	// floor is the newest stamp given out. Stamps never go below it, whatever the clock says.
	floor int64
	// inherited means that floor comes from files or the log, so that anything may have been written with it.
	inherited bool
	// marks holds, by row hash, what was written with the stamp floor.
	marks map[uint64]mark
	peak  int
}

// footprint is what a mutation does to its row that a later one must not share a stamp with.
type footprint struct {
	// versions has a bit for each column written in a family that keeps old versions.
	versions uint64
	deletes  bool
}

// mark sums up the footprints on one row. Its seq is that of the first write of a version.
type mark struct {
	footprint
	seq uint64
}

// advance returns the stamp for a write at the time now.
func (s *stamps) advance(now int64) int64 {
	if now > s.floor {
		s.floor, s.inherited = now, false
		s.forget()
	}
	return s.floor
}

// inherit raises the floor to a stamp that an earlier owner of the rows may have used.
func (s *stamps) inherit(stamp int64) {
	if stamp >= s.floor {
		s.floor, s.inherited = stamp, true
	}
}

// forget empties the marks. Clearing a map costs its capacity, so one that a large batch has grown is let go.
func (s *stamps) forget() {
	s.peak = max(s.peak, len(s.marks))
	if s.peak > 64*len(s.marks)+64 {
		s.marks, s.peak = nil, 0
	}
	clear(s.marks)
}

// collides reports whether a write to the row must not take the stamp floor. Versions above acknowledged
// belong to concurrent calls, which cannot tell that they share it.
func (s *stamps) collides(row uint64, write footprint, acknowledged uint64) bool {
	earlier := s.marks[row]
	return s.inherited || earlier.deletes || earlier.versions&write.versions != 0 && earlier.seq <= acknowledged
}

// record notes a write that took the stamp.
func (s *stamps) record(stamp int64, row uint64, write footprint, seq uint64) {
	if stamp != s.floor || write == (footprint{}) {
		return
	}
	if s.marks == nil {
		s.marks = make(map[uint64]mark)
	}
	m := s.marks[row]
	if m.versions == 0 {
		m.seq = seq
	}
	m.versions |= write.versions
	m.deletes = m.deletes || write.deletes
	s.marks[row] = m
}
