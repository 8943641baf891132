package master

import (
	"maps"
	"slices"
	"strings"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// trackerKey names HBase's way of listing a store's files. The catalog lists them whatever it says,
// but clients expect it in every new descriptor, and read back what they set.
const trackerKey = "hbase.store.file-tracker.impl"

func checkTracker(tracker string) error {
	known := []string{"DEFAULT", "FILE", "DefaultStoreFileTracker", "FileBasedStoreFileTracker"}
	short := strings.TrimPrefix(tracker, "org.apache.hadoop.hbase.regionserver.storefiletracker.")
	if !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, short) }) {
		return op.Errorf(op.DoNotRetry, "the store file tracker must be DEFAULT or FILE, not %q", tracker)
	}
	return nil
}

// withTracker returns a copy that names the tracker, and no migration between two.
func withTracker(attributes schema.Attributes, tracker string) schema.Attributes {
	changed := attributes.With(trackerKey, tracker)
	maps.DeleteFunc(changed, func(key, _ string) bool { return strings.HasPrefix(key, "hbase.store.file-tracker.migration.") })
	return changed
}

// SetTracker records the store file tracker of an enabled table or, if one is named, of a family.
func (m *Master) SetTracker(request Request, name schema.TableName, family []byte, tracker string) (*catalog.Procedure, error) {
	return m.ModifyTable(request, name, func(t *schema.Table) (*schema.Table, error) {
		if err := checkTracker(tracker); err != nil {
			return nil, err
		}
		if _, err := inState(m.catalog.State(), name, catalog.Enabled); err != nil {
			return nil, err
		}
		if len(family) == 0 {
			return schema.NewTable(name, withTracker(t.Attributes, tracker), t.Configuration, t.Families...), nil
		}
		if _, err := FamilyIDs(t, [][]byte{family}); err != nil {
			return nil, err
		}
		return ModifyFamily(family, func(f *schema.Family) *schema.Family {
			return schema.NewFamily(string(family), f.Attributes, withTracker(f.Configuration, tracker))
		})(t)
	})
}
