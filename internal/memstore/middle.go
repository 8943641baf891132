package memstore

import "bytes"

// MiddleRow returns a row that divides the rows roughly in two, or nil if there are none.
func (m *Memstore) MiddleRow() []byte {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.rows == 0 {
		return nil
	}
	root := m.rows.node()
	return bytes.Clone(root.key(int(root.count) / 2))
}
