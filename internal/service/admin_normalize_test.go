package service

import (
	"fmt"
	"testing"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

func TestNormalizerPlans(t *testing.T) {
	for _, c := range []struct {
		sizes      []int64
		attributes schema.Attributes
		want       string
	}{
		{[]int64{10, 10, 10}, nil, "[] []"},
		{[]int64{15, 5, 5, 15, 16}, nil, "[] [[b c]]"},
		{[]int64{8, 6, 10, 30}, nil, "[d] []"},
		{[]int64{0, 9, 0, 9, 9}, nil, "[] [[a b c]]"},
		{[]int64{0, 0}, nil, "[] []"},
		{[]int64{20, 40, 60}, schema.Attributes{"NORMALIZER_TARGET_REGION_SIZE_MB": "20"}, "[c] []"},
		{[]int64{20, 40, 60}, schema.Attributes{"NORMALIZER_TARGET_REGION_COUNT": "2"}, "[] [[a b]]"},
		{[]int64{1, 1, 30}, schema.Attributes{"hbase.normalizer.split.enabled": "false"}, "[] [[a b]]"},
		{[]int64{1, 1, 30}, schema.Attributes{"hbase.normalizer.merge.min_region_age.days": "4"}, "[c] []"},
		{[]int64{1, 1, 30}, schema.Attributes{"hbase.normalizer.merge.min_region_size.mb": "2"}, "[c] []"},
	} {
		var regions []measuredRegion
		for i, size := range c.sizes {
			regions = append(regions, measuredRegion{name: []byte{'a' + byte(i)}, megabytes: size, days: 3, open: true})
		}
		splits, merges := normalRulesOf(schema.NewTable(schema.ParseTableName("t"), c.attributes, nil)).plan(regions)
		if got := fmt.Sprintf("%s %s", splits, merges); got != c.want {
			t.Errorf("%v with %v gives %s, not %s", c.sizes, c.attributes, got, c.want)
		}
	}
}

func TestNormalizeMergesOnlyTablesThatAsk(t *testing.T) {
	f := newAdminFixture(t)
	want := map[string]int{"true": 1, "false": 3}
	for enabled := range want {
		attributes := schema.Attributes{"NORMALIZATION_ENABLED": enabled, "hbase.normalizer.merge.min_region_age.days": "0"}
		table := schema.NewTable(schema.ParseTableName(enabled), attributes, nil, schema.NewFamily("f", nil, nil))
		f.call("MasterService", "CreateTable", &pb.CreateTableRequest{TableSchema: pb.FromTable(table), SplitKeys: [][]byte{{'g'}, {'p'}}})
	}
	f.call("MasterService", "SetNormalizerRunning", &pb.SetNormalizerRunningRequest{On: new(true)})
	f.call("MasterService", "Normalize", &pb.NormalizeRequest{})
	for name, count := range want {
		if regions := f.onlineRegions(pb.FromTableName(schema.ParseTableName(name))); len(regions) != count {
			t.Errorf("table %s has %d regions, not %d", name, len(regions), count)
		}
	}
}
