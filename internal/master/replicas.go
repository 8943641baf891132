package master

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// hbase:meta can have replicas, for clients that are set to spread their look-ups. Each is another
// name for the same view of the catalog, so none is ever stale.
const (
	replicationKey  = "REGION_REPLICATION"
	maxMetaReplicas = 64
	replicaPrefix   = "hbase:meta,,1_"
)

// MetaReplicaName returns the region name of a replica of hbase:meta. The primary is replica 0.
func MetaReplicaName(replica int32) []byte {
	if replica == 0 {
		return schema.MetaRegion.Name()
	}
	return fmt.Appendf(nil, "%s%04X", replicaPrefix, replica)
}

// isMetaReplica accepts any replica, so that a client which knows of more than there now are is still served.
func isMetaReplica(name []byte) bool {
	digits, found := bytes.CutPrefix(name, []byte(replicaPrefix))
	if !found {
		return false
	}
	replica, err := strconv.ParseUint(string(digits), 16, 16)
	return err == nil && replica < maxMetaReplicas
}

// current returns the system table as it is in a state of the catalog.
func (t SystemTable) current(state *catalog.State) *catalog.Table {
	if replicas := state.MetaReplicas(); replicas > 1 && t.Table.Schema.Name == schema.MetaTable {
		return &catalog.Table{Schema: t.Table.Schema.WithAttribute(replicationKey, fmt.Sprint(replicas))}
	}
	return t.Table
}

// modifyMeta commits an edit of hbase:meta that changes nothing but the number of its replicas.
func modifyMeta(tx *catalog.Tx, edit Edit) error {
	current := SystemTableNamed(schema.MetaTable).current(tx.State).Schema
	edited, err := edit(current)
	if err != nil {
		return err
	}
	if edited.Name != current.Name || len(edited.Configuration) > 0 || !slices.EqualFunc(edited.Families, current.Families, sameSettings) ||
		!maps.Equal(edited.Attributes.With(replicationKey, ""), current.Attributes.With(replicationKey, "")) {
		return op.Errorf(op.Constraint, "Only %s can be changed in %s: it is a read-only view of the catalog", replicationKey, current.Name)
	}
	replicas, err := strconv.Atoi(cmp.Or(edited.Attributes[replicationKey], "1"))
	if err != nil || replicas < 1 || replicas > maxMetaReplicas {
		return op.Errorf(op.DoNotRetry, "%s of %s must be between 1 and %d", replicationKey, current.Name, maxMetaReplicas)
	}
	tx.SetMetaReplicas(int32(replicas))
	return nil
}

// sameSettings compares what two families mean, since the Java client adds the default of every attribute that is not set.
func sameSettings(a, b *schema.Family) bool {
	x, y := *a, *b
	x.Attributes, x.Configuration, y.Attributes, y.Configuration = nil, nil, nil, nil
	return reflect.DeepEqual(x, y)
}
