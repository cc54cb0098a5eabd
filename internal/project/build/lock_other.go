//go:build !unix

package build

import "context"

// lockFolder does nothing where sluice runs no handler processes.
func lockFolder(context.Context, string) (unlock func(), _ error) { return func() {}, nil }
