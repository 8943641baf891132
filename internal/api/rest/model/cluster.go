package model

import (
	"fmt"
	"runtime"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/restpb"
	"github.com/minkedb/minke/internal/schema"
)

// restVersion is the version of the interface.
const restVersion = "0.0.3"

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}

// Tables lists tables.
func Tables(names []string) Document {
	tables := list(names, func(name string) object { return object{{nameMember, name}} })
	return Document{"TableList", object{{"table", tables}}, lines(names), &restpb.Names{Names: names}}
}

// Namespaces lists namespaces.
func Namespaces(names []string) Document {
	return Document{"Namespaces", object{{"Namespace", list(names, strings.Clone)}}, lines(names), &restpb.Names{Names: names}}
}

// ClusterVersion gives the version of HBase that the cluster answers as. It has no protobuf form.
func ClusterVersion(version string) Document {
	return Document{root: "ClusterVersion", members: object{{"Version", version}}, text: version}
}

// Version describes the software, given the version of HBase that it answers as, and its own.
func Version(hbase, minke string) Document {
	goVersion, system, server := runtime.Version(), runtime.GOOS+" "+runtime.GOARCH, "minke/"+minke
	details := object{{"JVM", goVersion}, {"OS", system}, {"Server", server}, {"Jersey", ""}, {"Version", hbase}, {"Revision", minke}}
	text := "rest " + restVersion
	for _, detail := range details {
		text += fmt.Sprintf(" [%s: %s]", detail.name, detail.value)
	}
	return Document{"Version", append(details, member{"REST", restVersion}), text + "\n", &restpb.Version{
		Rest: new(restVersion), Runtime: &goVersion, Os: &system, Server: &server, Jersey: new(""), Version: &hbase, Revision: &minke,
	}}
}

// Regions lists a table's regions.
func Regions(table schema.TableName, locations []*client.Location) Document {
	message := &restpb.TableInfo{Name: new(table.String())}
	var text strings.Builder
	regions := list(locations, func(at *client.Location) object {
		r, name, server := at.Region, strings.ToValidUTF8(string(at.Name), "\uFFFD"), ""
		if at.Server != nil {
			server = at.Server.Address()
		}
		message.Regions = append(message.Regions, &restpb.TableInfo_Region{
			Name: &name, StartKey: append([]byte{}, r.Start...), EndKey: append([]byte{}, r.End...), Id: &r.Created, Location: &server,
		})
		fmt.Fprintf(&text, "%s [\n  id=%d\n  startKey='%s'\n  endKey='%s'\n  location='%s'\n]\n\n", name, r.Created, r.Start, r.End, server)
		return object{{"id", r.Created}, {"startKey", r.Start}, {"endKey", r.End}, {"location", server}, {nameMember, name}}
	})
	return Document{"TableInfo", object{{nameMember, table.String()}, {"Region", regions}}, strings.ToValidUTF8(text.String(), "\uFFFD"), message}
}

// Status describes the servers and their load.
func Status(status *pb.ClusterStatus) Document {
	message := &restpb.ClusterStatus{Regions: new(int32), Requests: new(int64), AverageLoad: new(float64)}
	for _, live := range status.GetLiveServers() {
		node := nodeStatus(live)
		message.LiveNodes = append(message.LiveNodes, node)
		*message.Regions += int32(len(node.Regions))
		*message.Requests += node.GetRequests()
	}
	for _, dead := range status.GetDeadServers() {
		message.DeadNodes = append(message.DeadNodes, dead.Text())
	}
	*message.AverageLoad = float64(*message.Regions) / float64(max(1, len(message.LiveNodes)))
	nodes := list(message.LiveNodes, func(node *restpb.ClusterStatus_Node) object {
		return append(scalars(node), member{"Region", list(node.Regions, func(r *restpb.ClusterStatus_Region) object { return scalars(r) })})
	})
	return Document{"ClusterStatus", object{
		{"regions", *message.Regions}, {"requests", *message.Requests}, {"averageLoad", decimal(*message.AverageLoad)},
		{"LiveNodes", wrapped{"Node", nodes}}, {"DeadNodes", wrapped{"Node", list(message.DeadNodes, strings.Clone)}},
	}, statusText(message), message}
}

func nodeStatus(live *pb.LiveServerInfo) *restpb.ClusterStatus_Node {
	small, large := func(n uint32) *int32 { return new(int32(n)) }, func(n uint64) *int64 { return new(int64(n)) }
	load := live.GetServerLoad()
	node := &restpb.ClusterStatus_Node{
		Name: new(live.GetServer().Address()), StartCode: large(live.GetServer().GetStartCode()), Requests: large(load.GetTotalNumberOfRequests()),
		HeapSize_MB: small(load.GetUsedHeap_MB()), MaxHeapSize_MB: small(load.GetMaxHeap_MB()),
	}
	for _, r := range load.GetRegionLoads() {
		node.Regions = append(node.Regions, &restpb.ClusterStatus_Region{
			Name: r.GetRegionSpecifier().GetValue(), Stores: small(r.GetStores()), Storefiles: small(r.GetStorefiles()),
			StorefileSize_MB: small(r.GetStorefileSize_MB()), MemStoreSize_MB: small(r.GetMemStoreSize_MB()),
			StorefileIndexSize_KB: large(r.GetStorefileIndexSize_KB()), RootIndexSize_KB: small(r.GetRootIndexSize_KB()),
			ReadRequestsCount: large(r.GetReadRequestsCount()), WriteRequestsCount: large(r.GetWriteRequestsCount()),
			TotalStaticIndexSize_KB: small(r.GetTotalStaticIndexSize_KB()), TotalStaticBloomSize_KB: small(r.GetTotalStaticBloomSize_KB()),
			TotalCompacting_KVs: large(r.GetTotalCompacting_KVs()), CurrentCompacted_KVs: large(r.GetCurrentCompacted_KVs()),
		})
	}
	return node
}

// scalars returns a message's single fields under their JSON names.
func scalars(message proto.Message) (members object) {
	m := message.ProtoReflect()
	for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		if field := fields.Get(i); field.Cardinality() != protoreflect.Repeated {
			members = append(members, member{field.JSONName(), m.Get(field).Interface()})
		}
	}
	return members
}

func statusText(status *restpb.ClusterStatus) string {
	// Scripts read this text, so it keeps HBase's spellings.
	spellings := strings.NewReplacer("storefiles", "storefiless", "memStore", "memstore")
	var text strings.Builder
	live, dead := len(status.LiveNodes), len(status.DeadNodes)
	fmt.Fprintf(&text, "%d live servers, %d dead servers, %.4f average load\n\n%[1]d live servers\n", live, dead, status.GetAverageLoad())
	for _, node := range status.LiveNodes {
		fmt.Fprintf(&text, "    %s %d\n        requests=%d, regions=%d\n        heapSizeMB=%d\n        maxHeapSizeMB=%d\n\n",
			node.GetName(), node.GetStartCode(), node.GetRequests(), len(node.Regions), node.GetHeapSize_MB(), node.GetMaxHeapSize_MB())
		for _, region := range node.Regions {
			fmt.Fprintf(&text, "        %s\n", region.Name)
			for _, metric := range scalars(region)[1:] {
				fmt.Fprintf(&text, "            %s=%d\n", spellings.Replace(metric.name), metric.value)
			}
		}
		text.WriteByte('\n')
	}
	if dead > 0 {
		fmt.Fprintf(&text, "\n%d dead servers\n    %s\n", dead, strings.Join(status.DeadNodes, "\n    "))
	}
	return strings.ToValidUTF8(text.String(), "\uFFFD")
}
