//go:build interop

package protocol_test

import (
	"os/exec"
	"testing"

	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
)

// runJava runs a program of this folder with one of the sets of jars.
func runJava(t *testing.T, jars, program, argument string) {
	t.Helper()
	if output, err := exec.Command("../hbase/hbase", "java", jars, program, argument).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestJavaClients(t *testing.T) {
	for program, jars := range map[string]string{"AsyncHBase.java": "asynchbase", "Codecs.java": "server"} {
		t.Run(program, func(t *testing.T) {
			s := servertest.Start(t, server.Options{})
			s.CreateTable("t", "m")
			runJava(t, jars, program, s.ZooKeeper)
		})
	}
}
