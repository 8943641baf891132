package service

import (
	"slices"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/filter/javaregex"
	"github.com/minkedb/minke/internal/master"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

// selection picks tables as HBase's listings do. Names, if there are any, take the place of namespace and system.
type selection struct {
	names     []*pb.TableName
	namespace string
	system    bool
	regex     *string
}

func (s *Service) selectTables(wanted selection) ([]*catalog.Table, error) {
	state := s.catalog.State()
	var tables []*catalog.Table
	for _, name := range wanted.names {
		if table, err := master.FindTable(state, name.Schema()); err == nil {
			tables = append(tables, table)
		}
	}
	if len(wanted.names) == 0 {
		if _, err := master.FindNamespace(state, wanted.namespace); err != nil && wanted.namespace != "" {
			return nil, err
		}
		tables = slices.DeleteFunc(master.AllTables(state), func(table *catalog.Table) bool {
			namespace := table.Schema.Name.Namespace
			return wanted.namespace != "" && namespace != wanted.namespace || !wanted.system && namespace == schema.SystemNamespace
		})
	}
	if wanted.regex == nil {
		return tables, nil
	}
	return matching(tables, *wanted.regex)
}

// matching keeps the tables whose whole name matches, with or without the default namespace.
func matching(tables []*catalog.Table, regex string) ([]*catalog.Table, error) {
	pattern, err := javaregex.Compile(`\A(?:`+regex+`)\z`, 0)
	if err != nil {
		return nil, op.Errorf(op.DoNotRetry, "%q is not a pattern for table names: %w", regex, err)
	}
	matcher, err := pattern.Matcher("")
	if err != nil {
		return nil, err
	}
	var kept []*catalog.Table
	for _, table := range tables {
		name := table.Schema.Name
		found, err := matcher.Find([]byte(name.String()))
		if err == nil && !found {
			found, err = matcher.Find([]byte(name.Namespace + ":" + name.Qualifier))
		}
		if err != nil {
			return nil, op.Errorf(op.DoNotRetry, "matching table names with %q: %w", regex, err)
		}
		if found {
			kept = append(kept, table)
		}
	}
	return kept, nil
}

func (s *Service) tablesInState(enabled bool) ([]*catalog.Table, error) {
	wanted := catalog.Disabled
	if enabled {
		wanted = catalog.Enabled
	}
	tables, err := s.selectTables(selection{})
	return slices.DeleteFunc(tables, func(table *catalog.Table) bool { return table.State != wanted }), err
}

func descriptorsOf(tables []*catalog.Table) (descriptors []*pb.TableSchema) {
	for _, table := range tables {
		descriptors = append(descriptors, pb.FromTable(table.Schema))
	}
	return descriptors
}

func namesOf(tables []*catalog.Table) (names []*pb.TableName) {
	for _, table := range tables {
		names = append(names, pb.FromTableName(table.Schema.Name))
	}
	return names
}

func (s *Service) getTableDescriptors(_ *op.Call, r *pb.GetTableDescriptorsRequest) (*pb.GetTableDescriptorsResponse, error) {
	tables, err := s.selectTables(selection{r.GetTableNames(), r.GetNamespace(), r.GetIncludeSysTables(), r.Regex})
	return &pb.GetTableDescriptorsResponse{TableSchema: descriptorsOf(tables)}, err
}

func (s *Service) getTableNames(_ *op.Call, r *pb.GetTableNamesRequest) (*pb.GetTableNamesResponse, error) {
	tables, err := s.selectTables(selection{nil, r.GetNamespace(), r.GetIncludeSysTables(), r.Regex})
	return &pb.GetTableNamesResponse{TableNames: namesOf(tables)}, err
}

func (s *Service) listDescriptorsByState(_ *op.Call, r *pb.ListTableDescriptorsByStateRequest) (*pb.ListTableDescriptorsByStateResponse, error) {
	tables, err := s.tablesInState(r.GetIsEnabled())
	return &pb.ListTableDescriptorsByStateResponse{TableSchema: descriptorsOf(tables)}, err
}

func (s *Service) listNamesByState(_ *op.Call, r *pb.ListTableNamesByStateRequest) (*pb.ListTableNamesByStateResponse, error) {
	tables, err := s.tablesInState(r.GetIsEnabled())
	return &pb.ListTableNamesByStateResponse{TableNames: namesOf(tables)}, err
}

func (s *Service) listDescriptorsByNamespace(_ *op.Call, r *pb.ListTableDescriptorsByNamespaceRequest) (*pb.ListTableDescriptorsByNamespaceResponse, error) {
	tables, err := s.selectTables(selection{namespace: r.GetNamespaceName(), system: true})
	return &pb.ListTableDescriptorsByNamespaceResponse{TableSchema: descriptorsOf(tables)}, err
}

func (s *Service) listNamesByNamespace(_ *op.Call, r *pb.ListTableNamesByNamespaceRequest) (*pb.ListTableNamesByNamespaceResponse, error) {
	tables, err := s.selectTables(selection{namespace: r.GetNamespaceName(), system: true})
	return &pb.ListTableNamesByNamespaceResponse{TableName: namesOf(tables)}, err
}
