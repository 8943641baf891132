package shell

import (
	"strconv"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// reading is a command that prints whether something is on.
func reading(isOn func(c *call) bool) command {
	return command{0, 0, func(c *call) ruby.Value { return c.answer(isOn(c)) }}
}

// switching is a command that turns something on or off, and prints what it was after a label.
func switching(label string, set func(c *call, on *bool) (was bool)) command {
	return command{1, 1, func(c *call) ruby.Value {
		was := set(c, new(flag("the", c.Arg(0))))
		c.out.layout(label + strconv.FormatBool(was))
		return was
	}}
}

func switchCommands() map[string]command {
	return map[string]command{
		"balance_switch": switching("Previous balancer state : ", func(c *call, on *bool) bool {
			return askMaster[pb.SetBalancerRunningResponse](c, "SetBalancerRunning", &pb.SetBalancerRunningRequest{On: on}).GetPrevBalanceValue()
		}),
		"balancer_enabled": reading(func(c *call) bool {
			return askMaster[pb.IsBalancerEnabledResponse](c, "IsBalancerEnabled", &pb.EmptyMsg{}).GetEnabled()
		}),
		"normalizer_switch": switching("", func(c *call, on *bool) bool {
			return askMaster[pb.SetNormalizerRunningResponse](c, "SetNormalizerRunning", &pb.SetNormalizerRunningRequest{On: on}).GetPrevNormalizerValue()
		}),
		"normalizer_enabled": reading(func(c *call) bool {
			return askMaster[pb.IsNormalizerEnabledResponse](c, "IsNormalizerEnabled", &pb.EmptyMsg{}).GetEnabled()
		}),
		"catalogjanitor_switch": switching("", func(c *call, on *bool) bool {
			return askMaster[pb.EnableCatalogJanitorResponse](c, "EnableCatalogJanitor", &pb.EnableCatalogJanitorRequest{Enable: on}).GetPrevValue()
		}),
		"catalogjanitor_enabled": reading(func(c *call) bool {
			return askMaster[pb.IsCatalogJanitorEnabledResponse](c, "IsCatalogJanitorEnabled", &pb.EmptyMsg{}).GetValue()
		}),
		"cleaner_chore_switch": switching("", func(c *call, on *bool) bool {
			return askMaster[pb.SetCleanerChoreRunningResponse](c, "SetCleanerChoreRunning", &pb.SetCleanerChoreRunningRequest{On: on}).GetPrevValue()
		}),
		"cleaner_chore_enabled": reading(func(c *call) bool {
			return askMaster[pb.IsCleanerChoreEnabledResponse](c, "IsCleanerChoreEnabled", &pb.EmptyMsg{}).GetValue()
		}),
		"snapshot_cleanup_switch": switching("Previous snapshot cleanup state : ", func(c *call, on *bool) bool {
			return askMaster[pb.SetSnapshotCleanupResponse](c, "SwitchSnapshotCleanup", &pb.SetSnapshotCleanupRequest{Enabled: on}).GetPrevSnapshotCleanup()
		}),
		"snapshot_cleanup_enabled": reading(func(c *call) bool {
			return askMaster[pb.IsSnapshotCleanupEnabledResponse](c, "IsSnapshotCleanupEnabled", &pb.EmptyMsg{}).GetEnabled()
		}),
		"is_in_maintenance_mode": reading(func(c *call) bool {
			return askMaster[pb.IsInMaintenanceModeResponse](c, "IsMasterInMaintenanceMode", &pb.EmptyMsg{}).GetInMaintenanceMode()
		}),
		"splitormerge_switch": {2, 2, (*call).setSplitOrMerge},
		"splitormerge_enabled": {1, 1, func(c *call) ruby.Value {
			request := &pb.IsSplitOrMergeEnabledRequest{SwitchType: c.splitOrMerge().Enum()}
			return c.answer(askMaster[pb.IsSplitOrMergeEnabledResponse](c, "IsSplitOrMergeEnabled", request).GetEnabled())
		}},
		"balancer":  {0, 2, (*call).balance},
		"normalize": {0, unlimited, (*call).normalize},
		"catalogjanitor_run": {0, 0, func(c *call) ruby.Value {
			return int64(askMaster[pb.RunCatalogScanResponse](c, "RunCatalogScan", &pb.EmptyMsg{}).GetScanResult())
		}},
		"cleaner_chore_run": {0, 0, func(c *call) ruby.Value {
			return askMaster[pb.RunCleanerChoreResponse](c, "RunCleanerChore", &pb.EmptyMsg{}).GetCleanerChoreRan()
		}},
	}
}

func (c *call) splitOrMerge() pb.MasterSwitchType {
	kind, known := pb.MasterSwitchType_value[c.Text(0)]
	if !known {
		fail("only SPLIT or MERGE accepted for type!")
	}
	return pb.MasterSwitchType(kind)
}

func (c *call) setSplitOrMerge() ruby.Value {
	request := &pb.SetSplitOrMergeEnabledRequest{SwitchTypes: []pb.MasterSwitchType{c.splitOrMerge()}, Enabled: new(flag("the", c.Arg(1)))}
	was := askMaster[pb.SetSplitOrMergeEnabledResponse](c, "SetSplitOrMergeEnabled", request).GetPrevValue()
	return c.answer(len(was) > 0 && was[0])
}

func (c *call) balance() ruby.Value {
	request := &pb.BalanceRequest{}
	for _, word := range texts(c.Rest(0)...) {
		switch word {
		case "force", "ignore_rit":
			request.IgnoreRit = new(true)
		case "dry_run":
			request.DryRun = new(true)
		default:
			fail("Invalid argument %s.", word)
		}
	}
	reply := askMaster[pb.BalanceResponse](c, "Balance", request)
	if request.GetDryRun() {
		c.out.note("Moves calculated: %d, moves executed: %d", reply.GetMovesCalculated(), reply.GetMovesExecuted())
	}
	return c.answer(reply.GetBalancerRan())
}

func (c *call) normalize() ruby.Value {
	request := &pb.NormalizeRequest{}
	for _, given := range c.Rest(0) {
		o := optionsOf(given)
		for _, name := range texts(o.take("TABLE_NAME"), o.take("TABLE_NAMES")) {
			request.TableNames = append(request.TableNames, pb.FromTableName(schema.ParseTableName(name)))
		}
		if o.has("REGEX") {
			request.Regex = new(o.text("REGEX"))
		}
		if o.has("NAMESPACE") {
			request.Namespace = new(o.text("NAMESPACE"))
		}
		if o.unread() != nil {
			fail("Unrecognized argument %s", ruby.Inspect(given))
		}
	}
	return c.answer(askMaster[pb.NormalizeResponse](c, "Normalize", request).GetNormalizerRan())
}
