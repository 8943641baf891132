package op

// The final classes of schema changes, region tools and snapshots.
const (
	TableExists       Class = hbase + "TableExistsException"
	TableNotDisabled  Class = hbase + "TableNotDisabledException"
	InvalidFamily     Class = hbase + "InvalidFamilyOperationException"
	NamespaceExists   Class = hbase + "NamespaceExistException"
	NamespaceNotFound Class = hbase + "NamespaceNotFoundException"
	Constraint        Class = hbase + "constraint.ConstraintException"

	UnknownRegion    Class = hbase + "UnknownRegionException"
	DoNotRetryRegion Class = hbase + "client.DoNotRetryRegionException"
	MergeRegion      Class = hbase + "exceptions.MergeRegionException"

	SnapshotCreation     Class = hbase + "snapshot.SnapshotCreationException"
	SnapshotExists       Class = hbase + "snapshot.SnapshotExistsException"
	SnapshotDoesNotExist Class = hbase + "snapshot.SnapshotDoesNotExistException"
	SnapshotExpired      Class = hbase + "snapshot.SnapshotTTLExpiredException"
	UnknownSnapshot      Class = hbase + "snapshot.UnknownSnapshotException"
	RestoreSnapshot      Class = hbase + "snapshot.RestoreSnapshotException"
)
