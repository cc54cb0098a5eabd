package fault_test

import (
	"fmt"

	"github.com/sluice/sluice/fault"
)

// A seed gives the same answers in any order, on any machine.
func ExamplePlan_Strikes() {
	plan := fault.Plan{Seed: 7, Rates: map[fault.Kind]float64{fault.Duplicate: 0.5}}
	for _, id := range []string{"a", "b", "c"} {
		var struck []int
		for receive := 1; receive <= 8; receive++ {
			if plan.Strikes(fault.Duplicate, id, receive) {
				struck = append(struck, receive)
			}
		}
		fmt.Println(id, struck)
	}
	// Output:
	// a [1 5 7]
	// b [1 4 6]
	// c [3 6 8]
}

func ExampleParseRates() {
	fmt.Println(fault.ParseRates("duplicate=0.5", "throttle"))
	// Output: map[duplicate:0.5 throttle:0.1] <nil>
}
