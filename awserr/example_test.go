package awserr_test

import (
	"fmt"

	"github.com/sluice/sluice/awserr"
)

// The code survives wrapping, so a caller can tell AWS's refusals apart.
func ExampleCodeOf() {
	err := fmt.Errorf("mapping of orders: %w", awserr.CheckRange("batchSize", 0, 1, 10_000))
	fmt.Println(awserr.CodeOf(err))
	// Output: ValidationException
}
