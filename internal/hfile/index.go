package hfile

import (
	"errors"
	"slices"

	"github.com/minkedb/minke/internal/cell"
)

// maxIndexLevels is far above what any file needs: each level multiplies the blocks by at least 16.
const maxIndexLevels = 16

var errIndex = errors.New("an index block is malformed")

// appendIndexCell appends an index entry in its form in memory.
func appendIndexCell(dst, key []byte, child location) []byte {
	dst = be.AppendUint32(be.AppendUint32(dst, uint32(len(key))), locationSize)
	return child.appendTo(append(dst, key...))
}

// appendIndexCells converts the body of a leaf or middle block: a count, where each entry starts, and the entries.
func appendIndexCells(dst, body []byte) ([]byte, error) {
	in := cursor{rest: body}
	starts := cursor{rest: in.take(4 * (int(in.fixed(4)) + 1))}
	for at := starts.fixed(4); len(starts.rest) > 0; {
		next := starts.fixed(4)
		entry := in.take(int(next - at))
		if len(entry) < locationSize {
			return nil, errIndex
		}
		dst, at = appendIndexCell(dst, entry[locationSize:], parseLocation(entry)), next
	}
	if !in.done() {
		return nil, errIndex
	}
	return dst, nil
}

// readRoot reads the entries of a root index into a block on the heap. With byRow its keys are bare rows.
func readRoot(in *cursor, count int, byRow bool) (block, error) {
	var data, rowKey []byte
	for range count {
		at, key := in.take(locationSize), in.counted()
		if in.failed || byRow && len(key) > cell.MaxRowLength {
			return block{}, errIndex
		}
		if byRow {
			rowKey = cell.FirstOnRow(rowKey[:0], key)
			key = rowKey
		}
		data = appendIndexCell(data, key, parseLocation(at))
	}
	var cells tableBuilder
	if err := cells.addAll(rootIndex, data, layout{}); err != nil {
		return block{}, err
	}
	var root block
	root.view(slices.Concat(cells.build(rootIndex, data), data), nil)
	return root, nil
}

// indexCursor is a path from the root of a file's index to one data block.
type indexCursor struct {
	reader *Reader
	// levels runs from the root down. The root's block is the reader's own.
	levels []indexLevel
}

type indexLevel struct {
	heldBlock
	entry int
}

func (c *indexCursor) open(r *Reader) {
	c.reader, c.levels = r, slices.Grow(c.levels[:0], r.info.IndexLevels)[:r.info.IndexLevels]
}

func (c *indexCursor) close() {
	for i := 1; i < len(c.levels); i++ {
		c.levels[i].release()
	}
	c.reader = nil
}

func (c *indexCursor) blockAt(depth int) *block {
	if depth == 0 {
		return &c.reader.root
	}
	return &c.levels[depth].block
}

// location returns where the cursor's data block is.
func (c *indexCursor) location() location {
	leaf := len(c.levels) - 1
	return c.blockAt(leaf).child(c.levels[leaf].entry)
}

// separator returns a key after all cells of earlier blocks, and at or before all of the cursor's.
// It is valid until the cursor moves.
func (c *indexCursor) separator() cell.Key {
	leaf := len(c.levels) - 1
	return c.blockAt(leaf).firstKey(c.levels[leaf].entry)
}

// seek moves to the last block whose separator is before, or up to, key. If there is none it moves to the
// first block, and reports false. The file must not be empty.
func (c *indexCursor) seek(key cell.Key, limit bound, how access) (found bool, err error) {
	for depth := range c.levels {
		if err := c.enter(depth, how); err != nil {
			return false, err
		}
		count := c.blockAt(depth).countRows(key, limit)
		c.levels[depth].entry, found = max(count-1, 0), count > 0
	}
	return found, nil
}

// next moves to the following block, and reports whether there is one.
func (c *indexCursor) next(how access) (bool, error) {
	depth := len(c.levels) - 1
	for c.levels[depth].entry+1 == c.blockAt(depth).rowCount() {
		if depth--; depth < 0 {
			return false, nil
		}
	}
	c.levels[depth].entry++
	for depth++; depth < len(c.levels); depth++ {
		if err := c.enter(depth, how); err != nil {
			return false, err
		}
		c.levels[depth].entry = 0
	}
	return true, nil
}

// enter holds the block that the level above points to.
func (c *indexCursor) enter(depth int, how access) error {
	if depth == 0 {
		return nil
	}
	k := indexKind(len(c.levels) - depth)
	return c.reader.hold(&c.levels[depth].heldBlock, c.blockAt(depth-1).child(c.levels[depth-1].entry), k, how)
}
