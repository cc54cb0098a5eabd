package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// Redrive asks for a dead-letter queue's messages to be moved.
type Redrive struct {
	To        string `json:"to,omitempty"` // the default is where each came from
	PerSecond int    `json:"per_second,omitempty"`
}

// RedriveTask is a queue's last move task.
type RedriveTask struct {
	queue.MoveTask
	// Problem says in words why the task failed.
	Problem string `json:"problem,omitempty"`
	// Blocker is the id of the message that is in the way, while one is.
	Blocker string `json:"blocker,omitempty"`
}

func (s Server) redrive(r *http.Request, q *queue.Queue, request Redrive) (RedriveTask, error) {
	if dlq := q.Settings().Redrive.DeadLetterTargetARN; dlq != "" && len(q.DeadLetterSources()) == 0 {
		return RedriveTask{}, awserr.Invalid("%s is not a dead-letter queue; redrive %s, which is its own", q.Name(), arn.Name(dlq))
	}
	if request.To != "" {
		destination, err := intake.FindQueue(s.Queues, s.Resolve(request.To))
		if err != nil {
			return RedriveTask{}, err
		}
		request.To = destination.ARN()
	}
	if _, err := q.StartMove(r.Context(), request.To, request.PerSecond); err != nil {
		return RedriveTask{}, err
	}
	return redriveProgress(r, q, none{})
}

func redriveProgress(_ *http.Request, q *queue.Queue, _ none) (RedriveTask, error) {
	task, err := latestTask(q)
	if task.Status != queue.MoveFailed {
		return RedriveTask{MoveTask: task}, err
	}
	why := "a message had no queue to go back to"
	blocker, blocked := q.MoveBlocker()
	switch {
	case task.DestinationARN != "":
		why, blocker = "its destination, "+arn.Name(task.DestinationARN)+", was deleted", queue.Blocker{}
	case blocked && blocker.Source == "":
		why = fmt.Sprintf("message %s was sent straight to %s, so it has no queue to go back to", prose.ShortID(blocker.ID), q.Name())
	case blocked:
		why = fmt.Sprintf("message %s came from %s, which has been deleted", prose.ShortID(blocker.ID), arn.Name(blocker.Source))
	}
	problem := fmt.Sprintf("the redrive stopped after %s of %s: %s", prose.Number(task.Moved), prose.Count(task.ToMove, "message"), why)
	return RedriveTask{task, problem, blocker.ID}, nil
}

func cancelRedrive(r *http.Request, q *queue.Queue, _ none) (RedriveTask, error) {
	task, err := latestTask(q)
	if err == nil {
		_, err = q.CancelMove(r.Context(), task.Handle)
	}
	if err != nil {
		return RedriveTask{}, err
	}
	return redriveProgress(r, q, none{})
}

func latestTask(q *queue.Queue) (queue.MoveTask, error) {
	tasks, _ := q.MoveTasks(1) // a valid number
	if len(tasks) == 0 {
		return queue.MoveTask{}, awserr.New(awserr.ResourceNotFound, "%s has never been redriven", q.Name())
	}
	return tasks[0], nil
}

// Redrive starts a move out of a dead-letter queue, and waits for it to end.
func (c Client) Redrive(ctx context.Context, dlq string, request Redrive) (task RedriveTask, err error) {
	err = c.Post(ctx, redrivePath(dlq), request, &task)
	for wait := time.Millisecond; err == nil && task.Status == queue.MoveRunning; wait = min(2*wait, 200*time.Millisecond) {
		time.Sleep(wait)
		err = c.Get(ctx, redrivePath(dlq), &task)
	}
	return task, err
}

// CancelRedrive cancels the move that is running.
func (c Client) CancelRedrive(ctx context.Context, dlq string) (task RedriveTask, err error) {
	err = c.Call(ctx, http.MethodDelete, redrivePath(dlq), nil, &task)
	return task, err
}

func redrivePath(dlq string) string { return "queues/" + url.PathEscape(dlq) + "/redrive" }
