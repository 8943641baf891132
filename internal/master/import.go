package master

import (
	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// ImportSnapshot adds a snapshot whose files came from elsewhere. Of wanted it reads all but ID.
// Once the name and the descriptor have passed, regions is called with the descriptor, whose families now have ids.
// The files that it lists are the catalog's from then on, however the procedure ends.
func (m *Master) ImportSnapshot(request Request, wanted catalog.Snapshot, regions func(*schema.Table) ([]*catalog.Region, error)) (*catalog.Procedure, error) {
	return m.submit(request, job{
		kind: "ImportSnapshot", table: wanted.Schema.Name,
		prepare: func(r *run) error {
			err := m.catalog.Update(func(tx *catalog.Tx) error {
				wanted.Schema = withFamilyIDs(tx, wanted.Schema, &schema.Table{})
				return checkImport(tx.State, &wanted)
			})
			if err != nil {
				return err
			}
			if wanted.ID, err = m.newSet(r); err != nil {
				return err
			}
			staged, err := regions(wanted.Schema)
			if err != nil {
				return err
			}
			return m.catalog.Stage(wanted.ID, staged)
		},
		begin: func(_ *run, tx *catalog.Tx) error {
			// Another table's procedure may have taken the name meanwhile.
			if err := checkImport(tx.State, &wanted); err != nil {
				return err
			}
			tx.Put(&wanted)
			return nil
		},
	})
}

func checkImport(state *catalog.State, wanted *catalog.Snapshot) error {
	if err := schema.CheckSnapshotName(wanted.Name); err != nil {
		return refuse(err)
	}
	if state.Snapshot(wanted.Name) != nil || taking(state, wanted.Name) {
		return op.Errorf(op.SnapshotExists, "Snapshot '%s' already exists", wanted.Name)
	}
	if wanted.Schema.Name.Namespace == schema.SystemNamespace {
		return op.Errorf(op.DoNotRetry, "System table snapshots are not allowed")
	}
	return checkDescriptor(wanted.Schema)
}
