package master

import (
	"cmp"
	"strconv"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// FindNamespace returns a namespace, or HBase's error for a missing one.
func FindNamespace(state *catalog.State, name string) (*catalog.Namespace, error) {
	if namespace := state.Namespace(name); namespace != nil {
		return namespace, nil
	}
	return nil, op.Errorf(op.NamespaceNotFound, "%s", name)
}

// CreateNamespace adds a namespace.
func (m *Master) CreateNamespace(request Request, name string, configuration schema.Attributes) (*catalog.Procedure, error) {
	return m.submit(request, job{kind: "CreateNamespace", begin: func(_ *run, tx *catalog.Tx) error {
		if tx.Namespace(name) != nil {
			return op.Errorf(op.NamespaceExists, "Namespace %s already exists", name)
		}
		return m.putNamespace(tx, name, configuration)
	}})
}

// ModifyNamespace replaces a namespace's properties.
func (m *Master) ModifyNamespace(request Request, name string, configuration schema.Attributes) (*catalog.Procedure, error) {
	return m.submit(request, job{kind: "ModifyNamespace", begin: func(_ *run, tx *catalog.Tx) error {
		if _, err := FindNamespace(tx.State, name); err != nil {
			return err
		}
		return m.putNamespace(tx, name, configuration)
	}})
}

func (m *Master) putNamespace(tx *catalog.Tx, name string, configuration schema.Attributes) error {
	if err := cmp.Or(schema.CheckNamespaceName(name), schema.CheckSize(configuration)); err != nil {
		return refuse(err)
	}
	for _, key := range []string{"hbase.namespace.quota.maxregions", "hbase.namespace.quota.maxtables"} {
		value := cmp.Or(configuration[key], "1")
		if limit, err := strconv.ParseInt(value, 10, 64); err != nil {
			return op.Errorf(op.DoNotRetry, "%s is %q, and must be a whole number", key, value)
		} else if limit <= 0 {
			return op.Errorf(op.Constraint, "%s for %s is less than or equal to zero", key, name)
		}
	}
	tx.Put(&catalog.Namespace{Name: name, Configuration: configuration, Modified: m.millis()})
	return nil
}

// DeleteNamespace removes an empty namespace.
func (m *Master) DeleteNamespace(request Request, name string) (*catalog.Procedure, error) {
	return m.submit(request, job{kind: "DeleteNamespace", begin: func(_ *run, tx *catalog.Tx) error {
		namespace, err := FindNamespace(tx.State, name)
		if err != nil {
			return err
		}
		if name == schema.DefaultNamespace || name == schema.SystemNamespace {
			return op.Errorf(op.Constraint, "Reserved namespace %s cannot be removed.", name)
		}
		tables := 0
		for table := range tx.Tables() {
			if table.Schema.Name.Namespace == name {
				tables++
			}
		}
		if tables > 0 {
			return op.Errorf(op.Constraint, "Only empty namespaces can be removed. Namespace %s has %d tables", name, tables)
		}
		tx.Delete(namespace)
		return nil
	}})
}
