package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/shell"
)

type shellCommand struct {
	Script []string `arg:"" optional:"" name:"file" help:"A script to run first, and its arguments; put -- before any that start with a dash."`

	Noninteractive bool              `short:"n" help:"End with status 1 at the first error, and after the script if there is one."`
	Format         string            `default:"text" enum:"text,json" help:"text, as HBase lays it out, or json, one object a line."`
	History        string            `placeholder:"FILE" help:"Where typed lines are kept (default: ~/.minke_history)."`
	Define         map[string]string `short:"D" placeholder:"KEY=VALUE" help:"One of HBase's settings, such as hbase.zookeeper.quorum."`

	// Wrappers of HBase's shell pass these, and here they have nothing to change.
	Debug        bool `short:"d" env:"-" hidden:""`
	TopLevelDefs bool `env:"-" hidden:""`

	// These have variables of their own, so that those meant for a server do not make the shell start a second one.
	Data     string `group:"Own server" env:"MINKE_SHELL_DATA" placeholder:"DIR" help:"Run a server on this folder, inside the shell."`
	InMemory bool   `group:"Own server" env:"MINKE_SHELL_IN_MEMORY" help:"Run a server that keeps nothing, inside the shell."`

	connection `embed:""`
}

func (c *shellCommand) Validate() error {
	switch own := c.InMemory || c.Data != ""; {
	case c.InMemory && c.Data != "":
		return errors.New("give --data or --in-memory, not both")
	case own && (len(c.Server) > 0 || c.Zookeeper != "" || c.Define["hbase.zookeeper.quorum"] != ""):
		return errors.New("--data and --in-memory run a server of their own, so no other can be named")
	}
	return nil
}

func (c *shellCommand) Run() (err error) {
	config := shell.Config{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		StopOnError: c.Noninteractive, JSON: c.Format == "json",
		Environment: os.Environ(), User: cmp.Or(os.Getenv("USER"), "minke"), Version: server.Version(),
		Now: time.Now, Sleep: shell.Sleep, Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	}
	c.applySettings(&config)
	var script io.Reader
	if len(c.Script) > 0 {
		file, err := os.Open(c.Script[0])
		if err != nil {
			return err
		}
		defer file.Close()
		script, config.Args = file, c.Script[1:]
	}
	stopServer, err := c.connect(&config)
	if err != nil {
		return err
	}
	defer func() { config.Client.Close(); err = cmp.Or(stopServer(), err) }()
	if shell.IsTerminal() {
		if config.Terminal, err = shell.OpenTerminal(); err != nil {
			return err
		}
		defer config.Terminal.Close()
		if err := c.keepHistory(config.Terminal); err != nil {
			fmt.Fprintln(os.Stderr, "minke: no history is kept:", err)
		}
	}
	if status := shell.New(config).Run(context.Background(), script); status != 0 {
		return exitStatus(status)
	}
	return nil
}

func (c *shellCommand) keepHistory(terminal *shell.Terminal) error {
	if c.History != "" {
		return terminal.KeepHistory(c.History)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	return terminal.KeepHistory(filepath.Join(home, ".minke_history"))
}

// applySettings takes the -D settings that say where the cluster is and how timestamps look.
func (c *shellCommand) applySettings(config *shell.Config) {
	quorum, port, znode := "127.0.0.1", strconv.Itoa(defaultZooKeeperPort+c.PortOffset), "/hbase"
	epoch, namesCluster := "", false
	for key, value := range c.Define {
		place := map[string]*string{
			"hbase.zookeeper.quorum": &quorum, "hbase.zookeeper.property.clientPort": &port, "zookeeper.znode.parent": &znode,
			"hbase.shell.timestamp.format.epoch": &epoch,
		}[key]
		if place == nil {
			fmt.Fprintf(os.Stderr, "minke: the setting %s has no effect here\n", key)
			continue
		}
		*place, namesCluster = value, namesCluster || place != &epoch
	}
	if config.EpochTimestamps = strings.EqualFold(epoch, "true"); !namesCluster {
		return
	}
	hosts := strings.Split(quorum, ",")
	for i, host := range hosts {
		if !strings.Contains(host, ":") {
			hosts[i] = net.JoinHostPort(host, port)
		}
	}
	c.Zookeeper = strings.Join(hosts, ",") + znode
}

// connect sets the client, starting the shell's own server if it has one. That opens no ports.
func (c *shellCommand) connect(config *shell.Config) (stopServer func() error, err error) {
	if !c.InMemory && c.Data == "" {
		config.Client, err = c.open()
		return func() error { return nil }, err
	}
	slog.SetLogLoggerLevel(slog.LevelWarn)
	options := server.Options{Data: c.Data, Memory: server.DefaultMemory(), RPCPort: server.Off, ZooKeeperPort: server.Off}
	node.LimitHeap(options.Memory)
	own, err := server.Start(options)
	if err != nil {
		return nil, err
	}
	config.Client = client.New(client.Config{Local: own.Service, User: config.User})
	return own.Close, nil
}
