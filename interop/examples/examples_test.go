//go:build interop

package examples_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
)

func TestExamplesReadWhatTheyWrote(t *testing.T) {
	for name, command := range map[string]string{
		"curl":    "./curl.sh REST",
		"gohbase": "go run ./gohbase -zookeeper ZOOKEEPER",
		"java":    "../hbase/hbase java server Whales.java ZOOKEEPER",
	} {
		t.Run(name, func(t *testing.T) {
			s := servertest.Start(t, server.Options{Gateways: &server.Gateways{}})
			words := strings.Fields(strings.NewReplacer("REST", s.REST, "ZOOKEEPER", s.ZooKeeper).Replace(command))
			output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput()
			if err != nil || !strings.Contains("\n"+string(output), "\n10\n") {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
