package service

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/master"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// documentedMethods returns the methods that the manual does not call refused, as "Service.Method".
func documentedMethods(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../docs/compatibility.md")
	if err != nil {
		t.Fatal(err)
	}
	documented, service := map[string]bool{}, ""
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "#") {
			service = strings.Trim(line, "# \r\n")
		}
		columns := strings.Split(line, " | ")
		if strings.HasSuffix(service, "Service") && strings.HasPrefix(line, "| `") && columns[1] != "refused" {
			for name := range strings.SplitSeq(columns[0], ",") {
				documented[service+"."+strings.Trim(name, "|` ")] = true
			}
		}
	}
	return documented
}

func TestManualListsEveryMethod(t *testing.T) {
	documented := documentedMethods(t)
	served := []string{"ClientService.Get", "ClientService.Mutate", "ClientService.Multi", "ClientService.Scan"}
	for service, entries := range methods {
		for name := range entries {
			served = append(served, service+"."+name)
		}
	}
	for _, name := range served {
		if !documented[name] {
			t.Errorf("%s is served, but the manual leaves it out or calls it refused", name)
		}
		delete(documented, name)
	}
	for _, name := range slices.Sorted(maps.Keys(documented)) {
		t.Errorf("%s is in the manual, but is not served", name)
	}
}

// adminFixture is a Service in memory, with one table of two regions.
type adminFixture struct {
	*Service
	t *testing.T
}

func newAdminFixture(t *testing.T) adminFixture {
	store := new(storage.Memory)
	backend, err := catalog.OpenLocal(store, "catalog")
	stopOn(t, err)
	c, err := catalog.Open(backend, time.Now())
	stopOn(t, err)
	n, err := node.Start(node.Config{Name: "node", Catalog: c, Store: store, Memory: 256 << 20, Now: time.Now})
	stopOn(t, err)
	m := master.New(c, time.Now)
	m.Start()
	f := adminFixture{New(Config{Catalog: c, Master: m, Node: n, Store: store, Now: time.Now}), t}
	t.Cleanup(func() {
		f.Close()
		m.Close()
		stopOn(t, errors.Join(n.Close(), c.Close()))
	})
	table := schema.NewTable(schema.ParseTableName("t"), nil, nil, schema.NewFamily("f", nil, nil))
	f.call("MasterService", "CreateTable", &pb.CreateTableRequest{TableSchema: pb.FromTable(table), SplitKeys: [][]byte{[]byte("m")}})
	return f
}

func stopOn(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func adminCall() *op.Call { return &op.Call{Address: "127.0.0.1:16000"} }

func (f adminFixture) call(service, method string, request proto.Message) proto.Message {
	f.t.Helper()
	encoded, err := proto.Marshal(request)
	stopOn(f.t, err)
	response, err := f.Admin(adminCall(), service, method, encoded)
	stopOn(f.t, err)
	return response
}

func TestEveryMethodAnswersOrRefusesBadRequests(t *testing.T) {
	f := newAdminFixture(t)
	// Field 1 is a message with: nothing; the name of a table; a region specifier.
	requests := []string{"", "\xff", "\x08\x01", "\x0a\x00", "\x0a\x0c\x0a\x07default\x12\x01t", "\x0a\x0e\x08\x02\x12\x0a1588230740"}
	for _, service := range slices.Sorted(maps.Keys(methods)) {
		for _, name := range append(slices.Sorted(maps.Keys(methods[service])), "NoSuchMethod") {
			for _, request := range requests {
				response, err := f.Admin(adminCall(), service, name, []byte(request))
				if err == nil {
					err = proto.CheckInitialized(response)
				}
				if class := op.ClassOf(err); err != nil && class.Retried() && class != op.NotServingRegion {
					t.Errorf("%s.%s(%q) fails with a class that is retried: %v", service, name, request, err)
				}
			}
		}
	}
}

func TestListingMatchesWholeNames(t *testing.T) {
	f := newAdminFixture(t)
	for regex, want := range map[string]int{"t": 1, "default:.*": 1, "t|hbase:m": 1, ".*": 3, "": 0} {
		response := f.call("MasterService", "GetTableNames", &pb.GetTableNamesRequest{Regex: &regex, IncludeSysTables: new(true)})
		if names := response.(*pb.GetTableNamesResponse).TableNames; len(names) != want {
			t.Errorf("%q matches %v", regex, names)
		}
	}
}

func TestMetricsFollowAFlush(t *testing.T) {
	f := newAdminFixture(t)
	table := pb.FromTableName(schema.ParseTableName("t"))
	loads := func() []*pb.RegionLoad {
		return f.call("AdminService", "GetRegionLoad", &pb.GetRegionLoadRequest{TableName: table}).(*pb.GetRegionLoadResponse).RegionLoads
	}
	region := loads()[1].RegionSpecifier
	put := new(op.NewMutation(op.Put, []byte("x")))
	put.Cells = put.Cells.AddParts(cell.Parts{Row: put.Row, Family: []byte("f"), Timestamp: 1, Type: cell.Put})
	stopOn(t, f.Batch(adminCall(), region.Value, []op.Action{{Mutation: put}}, new(op.Results)))
	if load := loads()[1]; load.GetWriteRequestsCount() != 1 || load.GetMemStoreSize_MB() != 1 || load.GetStorefiles() != 0 {
		t.Errorf("after a put: %v", load)
	}
	for _, want := range []bool{true, false} {
		if response := f.call("AdminService", "FlushRegion", &pb.FlushRegionRequest{Region: region}); response.(*pb.FlushRegionResponse).GetFlushed() != want {
			t.Errorf("flushed should be %v", want)
		}
	}
	if load := loads()[1]; load.GetMemStoreSize_MB() != 0 || load.GetStorefiles() != 1 || load.GetStorefileSize_MB() != 1 {
		t.Errorf("after a flush: %v", load)
	}
	load := loads()[1]
	sizes := [...]uint32{load.GetStoreUncompressedSize_MB(), load.GetRootIndexSize_KB(), load.GetTotalStaticIndexSize_KB(), load.GetTotalStaticBloomSize_KB()}
	if sizes != [...]uint32{1, 1, 1, 1} {
		t.Errorf("the sizes of one small file should all round to 1: %v", load)
	}
}
