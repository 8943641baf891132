package service

import (
	"github.com/minkedb/minke/internal/master"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

func (s *Service) createNamespace(call *op.Call, r *pb.CreateNamespaceRequest) (*pb.CreateNamespaceResponse, error) {
	given := r.GetNamespaceDescriptor()
	id, err := procedureID(s.master.CreateNamespace(requestOf(call, r), string(given.GetName()), pb.StringAttributes(given.GetConfiguration())))
	return &pb.CreateNamespaceResponse{ProcId: id}, err
}

func (s *Service) modifyNamespace(call *op.Call, r *pb.ModifyNamespaceRequest) (*pb.ModifyNamespaceResponse, error) {
	given := r.GetNamespaceDescriptor()
	id, err := procedureID(s.master.ModifyNamespace(requestOf(call, r), string(given.GetName()), pb.StringAttributes(given.GetConfiguration())))
	return &pb.ModifyNamespaceResponse{ProcId: id}, err
}

func (s *Service) deleteNamespace(call *op.Call, r *pb.DeleteNamespaceRequest) (*pb.DeleteNamespaceResponse, error) {
	id, err := procedureID(s.master.DeleteNamespace(requestOf(call, r), r.GetNamespaceName()))
	return &pb.DeleteNamespaceResponse{ProcId: id}, err
}

func (s *Service) getNamespace(_ *op.Call, r *pb.GetNamespaceDescriptorRequest) (*pb.GetNamespaceDescriptorResponse, error) {
	namespace, err := master.FindNamespace(s.catalog.State(), r.GetNamespaceName())
	if err != nil {
		return nil, err
	}
	return &pb.GetNamespaceDescriptorResponse{NamespaceDescriptor: master.DescribeNamespace(namespace)}, nil
}

func (s *Service) listNamespaceDescriptors(*op.Call, *pb.ListNamespaceDescriptorsRequest) (*pb.ListNamespaceDescriptorsResponse, error) {
	response := &pb.ListNamespaceDescriptorsResponse{}
	for namespace := range s.catalog.State().Namespaces() {
		response.NamespaceDescriptor = append(response.NamespaceDescriptor, master.DescribeNamespace(namespace))
	}
	return response, nil
}

func (s *Service) listNamespaces(*op.Call, *pb.ListNamespacesRequest) (*pb.ListNamespacesResponse, error) {
	response := &pb.ListNamespacesResponse{}
	for namespace := range s.catalog.State().Namespaces() {
		response.NamespaceName = append(response.NamespaceName, namespace.Name)
	}
	return response, nil
}
