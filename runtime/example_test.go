package runtime_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/runtime"
)

func Example() {
	ctx := context.Background()
	functions, err := runtime.New(runtime.Options{Clock: clock.New(0)})
	if err != nil {
		log.Fatal(err)
	}
	greet := func(name string) (string, error) { return "hello, " + name, nil }
	if err := functions.Put(runtime.Config{Name: "greet", Code: runtime.Code{Func: greet}}); err != nil {
		log.Fatal(err)
	}
	result, err := functions.Invoke(ctx, runtime.Request{Function: "greet", Payload: []byte(`"Lambda"`)})
	fmt.Println(string(result.Payload), err)
	fmt.Println(functions.Shutdown(ctx))
	// Output:
	// "hello, Lambda" <nil>
	// <nil>
}

// A simulation applies Lambda's rules with no goroutines and no clock.
func ExampleAdmission() {
	var account runtime.Admission
	fmt.Println(account.Reserve("orders", new(1)))
	fmt.Println(account.Admit("orders"), account.Admit("orders"))
	fmt.Println(runtime.Cutoff(5*time.Second, 3*time.Second))
	account.Release("orders")
	fmt.Println(account.Admit("orders"))
	// Output:
	// <nil>
	// <nil> Rate Exceeded.
	// 3s true
	// <nil>
}
