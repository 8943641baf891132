package zookeeper

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/wire"
)

var errNoNode = errors.New("no such node")

// znode is a node as one client sees it.
type znode struct {
	data     []byte
	children []string
}

// tree builds the nodes that HBase's clients read from the answers of the registry calls.
type tree struct {
	registry Registry
	call     op.Call
}

func (t *tree) find(path string) (node znode, err error) {
	var content proto.Message
	switch path {
	case "/":
		return znode{children: []string{"hbase"}}, nil
	case "/hbase":
		servers, err := t.metaServers()
		return znode{children: append([]string{"hbaseid", "master"}, slices.Sorted(maps.Keys(servers))...)}, err
	case "/hbase/hbaseid":
		content, err = t.clusterID()
	case "/hbase/master":
		content, err = t.master()
	default:
		content, err = t.metaServer(path)
	}
	if err != nil {
		return znode{}, err
	}
	// HBase puts the writer's name first. The Java client does without it, but gohbase and asynchbase do not.
	const writer = "minke"
	data, err := pb.MarshalMagic(content)
	return znode{data: append(record{0xff}.string(writer), data...)}, err
}

func ask[Reply proto.Message](t *tree, method string) (Reply, error) {
	message, err := t.registry.Admin(&t.call, wire.RegistryService, method, nil)
	reply, _ := message.(Reply)
	return reply, err
}

func (t *tree) clusterID() (proto.Message, error) {
	reply, err := ask[*pb.GetClusterIdResponse](t, "GetClusterId")
	return &pb.ClusterId{ClusterId: new(reply.GetClusterId())}, err
}

func (t *tree) master() (proto.Message, error) {
	reply, err := ask[*pb.GetActiveMasterResponse](t, "GetActiveMaster")
	if err == nil && reply.GetServerName() == nil {
		err = errNoNode
	}
	return &pb.Master{Master: reply.GetServerName(), RpcVersion: new(uint32(0))}, err
}

// metaServers returns the server of each replica of hbase:meta, by the name of its node.
func (t *tree) metaServers() (map[string]*pb.ServerName, error) {
	reply, err := ask[*pb.GetMetaRegionLocationsResponse](t, "GetMetaRegionLocations")
	servers := map[string]*pb.ServerName{}
	for _, location := range reply.GetMetaLocations() {
		name := "meta-region-server"
		if replica := location.GetRegionInfo().GetReplicaId(); replica > 0 {
			name = fmt.Sprint(name, "-", replica)
		}
		servers[name] = location.GetServerName()
	}
	return servers, err
}

func (t *tree) metaServer(path string) (proto.Message, error) {
	servers, err := t.metaServers()
	server := servers[strings.TrimPrefix(path, "/hbase/")]
	if err == nil && (server == nil || path[0] != '/') {
		err = errNoNode
	}
	return &pb.MetaRegionServer{Server: server, RpcVersion: new(uint32(0)), State: pb.RegionState_OPEN.Enum()}, err
}

// stat appends a node's Stat. The nodes have no history: each was made by the only transaction, and never changed.
func (r record) stat(node znode) record {
	r = r.long(zxid).long(zxid).long(0).long(0) // Created and modified: transactions, then times.
	r = r.int(0).int(0).int(0).long(0)          // Versions of data, children and ACL; the owning session.
	return r.int(int32(len(node.data))).int(int32(len(node.children))).long(zxid)
}
