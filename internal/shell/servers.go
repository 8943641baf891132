package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/shell/ruby"
)

func serverCommands() map[string]command {
	return map[string]command{
		"list_liveservers":    action(0, 0, func(c *call) { c.out.list("SERVERNAME", serverNames(c.liveServers())) }),
		"list_deadservers":    action(0, 0, func(c *call) { c.out.list("SERVERNAME", serverNames(c.clusterStatus().GetDeadServers())) }),
		"list_unknownservers": action(0, 0, func(c *call) { c.out.list("SERVERNAME", serverNames(c.clusterStatus().GetUnknownServers())) }),
		"list_decommissioned_regionservers": action(0, 0, func(c *call) {
			reply := askMaster[pb.ListDecommissionedRegionServersResponse](c, "ListDecommissionedRegionServers", &pb.EmptyMsg{})
			c.out.list("DECOMMISSIONED REGION SERVERS", serverNames(reply.GetServerName()))
		}),
		"clear_deadservers":          {0, unlimited, (*call).clearDeadServers},
		"decommission_regionservers": action(1, 2, (*call).decommission),
		"recommission_regionserver":  action(1, 2, (*call).recommission),
		"compaction_switch":          action(1, unlimited, (*call).switchCompactions),
		"clear_compaction_queues":    action(1, 2, (*call).clearCompactionQueues),
		"compact_rs": action(1, 2, func(c *call) {
			c.compactRegions(c.regionsOn(c.server(c.Text(0))), nil, flag("the", c.Or(1, false)))
		}),
		"wal_roll":      action(1, 1, func(c *call) { c.tell("RollWALWriter", c.server(c.Text(0))) }),
		"update_config": action(1, 1, func(c *call) { c.tell("UpdateConfiguration", c.server(c.Text(0))) }),
		"update_all_config": action(0, 0, func(c *call) {
			status := c.clusterStatus()
			c.tell("UpdateConfiguration", slices.Concat(c.liveServers(), []*pb.ServerName{status.GetMaster()}, status.GetBackupMasters())...)
		}),
		"flush_master_store": action(0, 0, func(c *call) { askMaster[pb.EmptyMsg](c, "FlushMasterStore", &pb.EmptyMsg{}) }),
		"stop_master":        action(0, 0, func(c *call) { askMaster[pb.EmptyMsg](c, "StopMaster", &pb.EmptyMsg{}) }),
		"stop_regionserver": action(1, 1, func(c *call) {
			askServer[pb.EmptyMsg](c, c.server(c.Text(0)).Address(), "StopServer", &pb.StopServerRequest{Reason: new("asked by a shell")})
		}),
	}
}

// tell calls a method that takes and gives nothing.
func (c *call) tell(method string, servers ...*pb.ServerName) {
	for _, server := range servers {
		askServer[pb.EmptyMsg](c, server.Address(), method, &pb.EmptyMsg{})
	}
}

func serverNames(servers []*pb.ServerName) (names []string) {
	for _, server := range servers {
		names = append(names, server.Text())
	}
	return names
}

func (c *call) liveServers() (servers []*pb.ServerName) {
	for _, live := range c.clusterStatus().GetLiveServers() {
		servers = append(servers, live.GetServer())
	}
	return servers
}

// among returns the servers that the names stand for, or with no names all of them.
// A name is "host", "host,port", "host:port" or "host,port,startcode".
func among(servers []*pb.ServerName, names []string) (found []*pb.ServerName) {
	if len(names) == 0 {
		return servers
	}
	for _, name := range names {
		matching := slices.DeleteFunc(slices.Clone(servers), func(server *pb.ServerName) bool {
			return server.Address() != name && !strings.HasPrefix(server.Text()+",", name+",")
		})
		if len(matching) == 0 {
			failWithHint("The servers are: "+strings.Join(serverNames(servers), " "), "Could not find any server with name %s", name)
		}
		found = append(found, matching...)
	}
	return found
}

func (c *call) server(name string) *pb.ServerName {
	found := among(c.liveServers(), []string{name})
	if len(found) > 1 {
		fail("%s could be any of %s", name, strings.Join(serverNames(found), " "))
	}
	return found[0]
}

func (c *call) clearDeadServers() ruby.Value {
	request := &pb.ClearDeadServersRequest{ServerName: among(c.clusterStatus().GetDeadServers(), texts(c.Rest(0)...))}
	left := serverNames(askMaster[pb.ClearDeadServersResponse](c, "ClearDeadServers", request).GetServerName())
	if left == nil {
		c.answer(true)
	} else {
		c.out.list("Some dead server clear failed\nSERVERNAME", left)
	}
	return ruby.Strings(left)
}

func (c *call) decommission() {
	names := texts(c.Arg(0))
	if names == nil {
		fail("name the servers to decommission")
	}
	request := &pb.DecommissionRegionServersRequest{ServerName: among(c.liveServers(), names), Offload: new(flag("the", c.Or(1, false)))}
	askMaster[pb.EmptyMsg](c, "DecommissionRegionServers", request)
}

func (c *call) recommission() {
	request := &pb.RecommissionRegionServerRequest{ServerName: c.server(c.Text(0))}
	for _, name := range texts(c.Or(1, nil)) {
		request.Region = append(request.Region, encodedName(c.region(name)))
	}
	askMaster[pb.EmptyMsg](c, "RecommissionRegionServer", request)
}

func (c *call) switchCompactions() {
	request, servers := &pb.CompactionSwitchRequest{Enabled: new(flag("the", c.Arg(0)))}, among(c.liveServers(), texts(c.Rest(1)...))
	c.out.heading("SERVER", "PREV_STATE")
	for _, server := range servers {
		was := askServer[pb.CompactionSwitchResponse](c, server.Address(), "CompactionSwitch", request).GetPrevState()
		c.out.columns([]byte(server.Text()), strconv.AppendBool(nil, was))
		c.out.record("server", server.Text(), "previous", was)
	}
	c.out.footer(len(servers))
}

func (c *call) clearCompactionQueues() {
	request := &pb.ClearCompactionQueuesRequest{QueueName: texts(c.Or(1, ruby.Strings([]string{"long", "short"})))}
	for _, name := range request.QueueName {
		if name != "long" && name != "short" {
			fail("Unknown queue name %s", name)
		}
	}
	askServer[pb.EmptyMsg](c, c.server(c.Text(0)).Address(), "ClearCompactionQueues", request)
}
