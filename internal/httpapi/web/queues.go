package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// Messages is a page of a queue's messages, oldest first.
type Messages struct {
	Now      time.Time `json:"now"`
	Messages []Message `json:"messages"`
	// Next is the after parameter for the next page, or 0 if the queue has no more.
	Next uint64 `json:"next,omitempty"`
	// More says that the next page is known to have a message. If only Next is set, the search ran out of time.
	More bool `json:"more,omitempty"`
}

// Message is a message that is in a queue.
type Message struct {
	ID               string           `json:"id"`
	State            queue.Phase      `json:"state"`
	ReceiveCount     int              `json:"receive_count"`
	Body             string           `json:"body"`
	Attributes       queue.Attributes `json:"attributes,omitempty"`
	Group            string           `json:"group,omitempty"`
	SentAt           time.Time        `json:"sent_at"`
	VisibleAt        time.Time        `json:"visible_at"`
	TraceHeader      string           `json:"trace_header,omitempty"`
	DeadLetterSource string           `json:"dead_letter_source,omitempty"`
}

// A search returns what it has found after this long, and says where to continue.
const searchTime = 100 * time.Millisecond

func (s Server) peek(r *http.Request, q *queue.Queue, _ none) (Messages, error) {
	after, badAfter := number(r, "after", 0)
	wanted, badLimit := limit(r, 100, maxPage)
	if err := cmp.Or(badAfter, badLimit); err != nil {
		return Messages{}, err
	}
	options := queue.PeekOptions{After: after, Phase: queue.Phase(r.URL.Query().Get("state")), Contains: r.URL.Query().Get("contains")}
	if !slices.Contains([]queue.Phase{"", queue.Visible, queue.InFlight, queue.Delayed}, options.Phase) {
		return Messages{}, awserr.Invalid("state is %q; choose visible, in-flight or delayed", options.Phase)
	}
	page := Messages{Now: s.Clock.Now()}
	deadline := s.Clock.Wall().Add(searchTime)
	inTime := func() bool { return s.Clock.Wall().Before(deadline) }
	found, next, err := collect(q, options, wanted, inTime)
	page.Messages, page.Next = convertAll(found, messageOf), next
	if err != nil || next == 0 || len(found) < wanted {
		return page, err
	}
	// Look one further, so that Next does not lead to an empty page.
	options.After = next
	found, next, err = collect(q, options, 1, inTime)
	if page.More = len(found) > 0; !page.More {
		page.Next = next
	}
	return page, err
}

// collect peeks until it has n messages, the queue ends or the time is up.
func collect(q *queue.Queue, options queue.PeekOptions, n int, inTime func() bool) (all []queue.Peeked, next uint64, err error) {
	for {
		options.Max = n - len(all)
		found, next, err := q.Peek(options)
		all, options.After = append(all, found...), next
		if err != nil || next == 0 || len(all) == n || !inTime() {
			return all, next, err
		}
	}
}

func messageOf(m queue.Peeked) Message {
	return Message{
		ID: m.ID, State: m.Phase, ReceiveCount: m.ReceiveCount, Body: m.Body, Attributes: m.Attributes, Group: m.GroupID,
		SentAt: m.SentAt, VisibleAt: m.VisibleAt, DeadLetterSource: arn.Name(m.DeadLetterSource), TraceHeader: m.TraceHeader,
	}
}

// onQueue is handle for a route that acts on the queue in its path.
func onQueue[In, Out any](s Server, serve func(*http.Request, *queue.Queue, In) (Out, error)) http.HandlerFunc {
	return handle(func(r *http.Request, in In) (out Out, err error) {
		q, err := intake.FindQueue(s.Queues, s.name(r, "queue"))
		if err != nil {
			return out, err
		}
		return serve(r, q, in)
	})
}

func purge(r *http.Request, q *queue.Queue, _ none) (Queue, error) {
	err := q.Purge(r.Context())
	return queueOf(q), err
}

func discard(r *http.Request, q *queue.Queue, _ none) (Queue, error) {
	err := q.Discard(r.Context(), chi.URLParam(r, "message"))
	return queueOf(q), err
}
