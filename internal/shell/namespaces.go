package shell

import (
	"maps"
	"slices"
	"strings"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

func namespaceCommands() map[string]command {
	return map[string]command{
		"create_namespace":      action(1, unlimited, (*call).createNamespace),
		"alter_namespace":       action(1, unlimited, (*call).alterNamespace),
		"describe_namespace":    action(1, 1, (*call).describeNamespace),
		"list_namespace":        action(0, 1, (*call).listNamespaces),
		"list_namespace_tables": {1, 1, (*call).listNamespaceTables},
		"drop_namespace": action(1, 1, func(c *call) {
			c.check(c.cluster.RunProcedure(c.ctx, "DeleteNamespace", &pb.DeleteNamespaceRequest{NamespaceName: new(c.Text(0))}, &pb.DeleteNamespaceResponse{}))
		}),
	}
}

func (c *call) createNamespace() {
	c.check(schema.CheckNamespaceName(c.Text(0)))
	properties := schema.Attributes{}
	for _, given := range ruby.Flatten(c.Rest(1)...) {
		setPairs(properties, given)
	}
	c.check(c.cluster.CreateNamespace(c.ctx, c.Text(0), properties))
}

func (c *call) namespaceProperties() schema.Attributes {
	reply := askMaster[pb.GetNamespaceDescriptorResponse](c, "GetNamespaceDescriptor", &pb.GetNamespaceDescriptorRequest{NamespaceName: new(c.Text(0))})
	return pb.StringAttributes(reply.GetNamespaceDescriptor().GetConfiguration())
}

func (c *call) alterNamespace() {
	properties := c.namespaceProperties()
	for _, given := range ruby.Flatten(c.Rest(1)...) {
		o := optionsOf(given)
		switch method := o.text("METHOD"); method {
		case "set":
			setPairs(properties, o.left)
		case "unset":
			for _, key := range o.names(method) {
				delete(properties, key)
			}
		default:
			failWithHint("METHOD is 'set' or 'unset'.", "Unknown method %s", method)
		}
	}
	changed := &pb.NamespaceDescriptor{Name: []byte(c.Text(0)), Configuration: pb.StringPairs(properties)}
	c.check(c.cluster.RunProcedure(c.ctx, "ModifyNamespace", &pb.ModifyNamespaceRequest{NamespaceDescriptor: changed}, &pb.ModifyNamespaceResponse{}))
}

func (c *call) describeNamespace() {
	properties := c.namespaceProperties()
	c.out.record("namespace", c.Text(0), "properties", asHash(properties))
	pairs := append([]string{"NAME => '" + c.Text(0) + "'"}, takePairs(properties, slices.Sorted(maps.Keys(properties)), "")...)
	c.out.layout("DESCRIPTION\n{" + strings.Join(pairs, ", ") + "}")
}

func (c *call) listNamespaces() {
	matches := c.matcher(c.TextOr(0, ""))
	var names []string
	for _, namespace := range askMaster[pb.ListNamespaceDescriptorsResponse](c, "ListNamespaceDescriptors", &pb.ListNamespaceDescriptorsRequest{}).GetNamespaceDescriptor() {
		if name := string(namespace.GetName()); matches(name) {
			names = append(names, name)
		}
	}
	c.out.list("NAMESPACE", names)
}

func (c *call) listNamespaceTables() ruby.Value {
	var names []string
	request := &pb.ListTableNamesByNamespaceRequest{NamespaceName: new(c.Text(0))}
	for _, table := range askMaster[pb.ListTableNamesByNamespaceResponse](c, "ListTableNamesByNamespace", request).GetTableName() {
		names = append(names, string(table.GetQualifier()))
	}
	return c.showTables(names)
}
