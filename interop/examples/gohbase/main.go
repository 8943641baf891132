// This example creates a table with gohbase, writes a value and reads it back.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

func main() {
	zooKeeper := flag.String("zookeeper", "localhost:2181", "HOST:PORT")
	flag.Parse()
	if err := run(context.Background(), *zooKeeper); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, zooKeeper string) error {
	create := hrpc.NewCreateTable(ctx, []byte("whales"), map[string]map[string]string{"info": nil})
	if err := gohbase.NewAdminClient(zooKeeper).CreateTable(create); err != nil {
		return err
	}
	client := gohbase.NewClient(zooKeeper)
	defer client.Close()
	put, err := hrpc.NewPutStr(ctx, "whales", "minke", map[string]map[string][]byte{"info": {"metres": []byte("10")}})
	if err != nil {
		return err
	}
	if _, err := client.Put(put); err != nil {
		return err
	}
	get, err := hrpc.NewGetStr(ctx, "whales", "minke")
	if err != nil {
		return err
	}
	row, err := client.Get(get)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n", row.Cells[0].Value)
	return nil
}
