package web

import "github.com/go-chi/chi/v5"

// messageRoutes adds the routes that show messages and invocations, and act on them.
func (s Server) messageRoutes(r chi.Router) {
	r.Get("/charts", handle(s.charts))
	r.Get("/events", handle(s.events))
	r.Get("/trace", handle(s.trace))
	r.Get("/timeline", handle(s.timeline))
	r.Get("/queues/{queue}/messages", onQueue(s, s.peek))
	r.Delete("/queues/{queue}/messages", onQueue(s, purge))
	r.Delete("/queues/{queue}/messages/{message}", onQueue(s, discard))
	r.Post("/queues/{queue}/redrive", onQueue(s, s.redrive))
	r.Get("/queues/{queue}/redrive", onQueue(s, redriveProgress))
	r.Delete("/queues/{queue}/redrive", onQueue(s, cancelRedrive))
	r.Post("/functions/{function}/invoke", handle(s.invoke))
	r.Get("/functions/{function}/invocations", handle(s.invocations))
	r.Get("/functions/{function}/invocations/{request}", handle(s.invocation))
}
