// Package services gives sluice's own packages the services that hold a handler's data.
// They are not part of the public API, where AWS's clients reach them.
package services

import (
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
)

// Set is the services of one server.
type Set struct {
	Tables     *dynamodb.Service
	Buckets    *s3.Service
	Parameters *parameters.Service
	Buses      *eventbridge.Service
	// Forwarded reports whether the calls of a service, by its signing name, go to
	// another emulator. Handlers then do not see what the service here holds.
	Forwarded func(service string) bool
	// Declared reports whether a stack that the server has now declares a queue.
	Declared func(queue string) bool
	// SetOrigin says which files an applied stack came from, so that findings can name their lines.
	SetOrigin func(stack string, files diagnose.Declared)
}

// Server is a *sluice.Server, which satisfies this interface by embedding a [Holder].
type Server interface{ services() Set }

// Of returns a server's services. A method would put these types in the server's API.
func Of(server Server) Set { return server.services() }

// Holder holds a server's services, and has nothing that its embedder would export.
type Holder struct{ set Set }

// Hold returns the Holder of a set.
func Hold(set Set) Holder { return Holder{set} }

func (h *Holder) services() Set { return h.set }
