// Package web is sluice's own HTTP interface: the dashboard under /ui/, the
// inspection API under /api/, which the command line uses too, and a [Client] for it.
package web

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/explain/diagnose"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// Server is what the API shows and acts on.
type Server struct {
	Clock     *clock.Clock
	Journal   *journal.Journal
	Queues    *queue.Service
	Topics    *topic.Service
	Functions *runtime.Service
	Mappings  *eventsource.Service
	Services  services.Set
	Doctor    *diagnose.Follower

	Region, Account string
	// Resolve turns a logical id into a name, and leaves a name as it is.
	Resolve func(name string) string
	// ShortNames returns the logical id of each generated name, by that name.
	ShortNames func() prose.ShortNames
	// Advance and Drain return how much time they skipped. If they stop short of a message's
	// expiry, their error has the code [RetentionEnds].
	Advance func(ctx context.Context, d time.Duration, force bool) (time.Duration, error)
	Drain   func(ctx context.Context, maxDeliveries int, force bool) (time.Duration, error)
	// Settings returns what the doctor examines beside the journal.
	Settings func() diagnose.Settings

	recent *recent
	seen   *seenEdges
}

// Routes adds the dashboard and the API to r. Charts and lists of invocations
// begin at this moment.
func Routes(r chi.Router, s Server) {
	s.recent = &recent{clock: s.Clock}
	s.Journal.Subscribe(s.recent.observe) // for as long as the journal lives
	s.seen = watchCalls(s.Journal)
	r.Route("/ui", pageRoutes)
	r.Route("/api", func(r chi.Router) {
		r.Use(securityHeaders)
		r.Get("/status", handle(s.status))
		r.Get("/stream", s.stream)
		r.Get("/findings", handle(s.findings))
		r.Get("/policy", handle(s.policy))
		r.Post("/send", handle(s.send))
		r.Post("/advance", handle(s.advance))
		r.Post("/drain", handle(s.drain))
		r.Get("/drain", handle(s.waiting))
		r.Patch("/queues/{queue}", onQueue(s, s.changeQueue))
		r.Patch("/functions/{function}", handle(s.changeFunction))
		r.Patch("/mappings/{mapping}", handle(s.changeMapping))
		r.Patch("/settings", handle(s.changeSettings))
		r.Get("/flow", handle(s.flow))
		r.Get("/destination", handle(s.destination))
		r.Get("/functions/{function}/event", handle(s.sampleEvent))
		s.messageRoutes(r)
		s.dataRoutes(r)
		unknown := handle(func(r *http.Request, _ json.RawMessage) (none, error) {
			return none{}, awserr.New(awserr.ResourceNotFound, "the API has no %s %s", r.Method, r.URL.Path)
		})
		r.NotFound(unknown)
		r.MethodNotAllowed(unknown)
	})
}

// dataRoutes adds the routes that show what handlers read and write.
func (s Server) dataRoutes(r chi.Router) {
	r.Get("/names/{name}", handle(s.kinds))
	r.Get("/tables/{table}/items", handle(s.items))
	r.Get("/tables/{table}/rows", handle(s.rows))
	r.Get("/tables/{table}/row", handle(s.row))
	r.Get("/buckets/{bucket}/objects", handle(s.objects))
	r.Get("/buckets/{bucket}/object", handle(s.preview))
	r.Get("/buckets/{bucket}/content", s.download)
	r.Get("/buses/{bus}/rules", handle(s.rules))
	r.Get("/parameters", handle(s.parameters))
	r.Get("/secrets", handle(s.secrets))
	r.Get("/writes", handle(s.writes))
}
