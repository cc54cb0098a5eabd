package store_test

import (
	"context"
	"fmt"
	"os"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/store"
)

// Each server finds the messages that the last one left.
func Example() {
	dir, _ := os.MkdirTemp("", "sluice")
	defer os.RemoveAll(dir)

	for range 2 {
		db, err := store.Open(dir, store.Options{})
		if err != nil {
			panic(err)
		}
		server, _ := sluice.New(sluice.Options{Store: db})
		_ = server.Apply(sluice.Stack{Queues: []sluice.Queue{{Name: "orders"}}})
		orders, _ := server.Queues().Find("orders")
		_, _ = orders.Send(context.Background(), sluice.Message{Body: "order"})
		fmt.Println(orders.Stats().Visible, "waiting")
		_ = server.Close()
		_ = db.Close()
	}
	// Output:
	// 1 waiting
	// 2 waiting
}
