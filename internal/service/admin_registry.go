package service

import (
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

func (s *Service) getClusterID(*op.Call, *pb.GetClusterIdRequest) (*pb.GetClusterIdResponse, error) {
	return &pb.GetClusterIdResponse{ClusterId: new(s.catalog.State().ClusterID())}, nil
}

func (s *Service) getActiveMaster(call *op.Call, _ *pb.GetActiveMasterRequest) (*pb.GetActiveMasterResponse, error) {
	server, err := s.serverName(call)
	return &pb.GetActiveMasterResponse{ServerName: server}, err
}

func (s *Service) getMasters(call *op.Call, _ *pb.GetMastersRequest) (*pb.GetMastersResponse, error) {
	server, err := s.serverName(call)
	return &pb.GetMastersResponse{MasterServers: []*pb.GetMastersResponseEntry{{ServerName: server, IsActive: new(true)}}}, err
}

func (s *Service) getMetaLocations(call *op.Call, _ *pb.GetMetaRegionLocationsRequest) (*pb.GetMetaRegionLocationsResponse, error) {
	server, err := s.serverName(call)
	response := &pb.GetMetaRegionLocationsResponse{}
	for replica := range s.catalog.State().MetaReplicas() {
		info := onlineRegion{info: schema.MetaRegion, replica: replica}.describe()
		response.MetaLocations = append(response.MetaLocations, &pb.RegionLocation{RegionInfo: info, ServerName: server, SeqNum: new(int64(-1))})
	}
	return response, err
}

func (s *Service) getBootstrapNodes(call *op.Call, _ *pb.GetBootstrapNodesRequest) (*pb.GetBootstrapNodesResponse, error) {
	server, err := s.serverName(call)
	return &pb.GetBootstrapNodesResponse{ServerName: []*pb.ServerName{server}}, err
}
