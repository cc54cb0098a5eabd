package queue

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
)

// MoveStatus is how far a move task has got.
type MoveStatus string

// A task is cancelled at once, so it is never CANCELLING.
const (
	MoveRunning   MoveStatus = "RUNNING"
	MoveCompleted MoveStatus = "COMPLETED"
	MoveCancelled MoveStatus = "CANCELLED"
	MoveFailed    MoveStatus = "FAILED"
)

// MoveTask moves messages out of a dead-letter queue. Its JSON is a stored format.
type MoveTask struct {
	Handle         string     `json:"handle"`
	Status         MoveStatus `json:"status"`
	SourceARN      string     `json:"source_arn"`
	DestinationARN string     `json:"destination_arn,omitempty"` // "" sends each message back where it came from
	PerSecond      int        `json:"per_second,omitempty"`      // 0 is as fast as possible
	StartedAt      time.Time  `json:"started_at"`
	Moved          int        `json:"moved"`
	ToMove         int        `json:"to_move"` // the messages that were visible at the start, less any damaged
	FailureReason  string     `json:"failure_reason,omitempty"`
}

// taskHandle, in JSON and then base64, is a TaskHandle.
type taskHandle struct {
	TaskID    string `json:"taskId"`
	SourceARN string `json:"sourceArn"`
}

const (
	keptTasks   = 10
	maxMoveRate = 500
	// With no rate, a task moves this much at a time and pauses for other callers.
	moveMessages, moveBytes, movePause = 1000, 8 << 20, time.Millisecond
)

// MoveSource returns the queue that a move task's SourceArn names.
func (s *Service) MoveSource(sourceARN string) (q *Queue, err error) {
	s.apply(func() { q, err = s.moveQueue("SourceArn", sourceARN) })
	return q, err
}

func (s *Service) moveQueue(parameter, queueARN string) (*Queue, error) {
	if q := s.queues[queueARN]; q != nil {
		return q, nil
	}
	return nil, awserr.New(awserr.ResourceNotFound, "The resource that you specified for the %s parameter doesn't exist.", parameter)
}

// TaskSource returns the queue that a TaskHandle belongs to.
func (s *Service) TaskSource(handle string) (*Queue, error) {
	var h taskHandle
	if text, err := base64.StdEncoding.DecodeString(handle); err != nil || json.Unmarshal(text, &h) != nil || h.TaskID == "" {
		return nil, awserr.Invalid("Value for parameter TaskHandle is invalid.")
	}
	return s.MoveSource(h.SourceARN)
}

// CheckMoveRate checks a MaxNumberOfMessagesPerSecond that was given.
func CheckMoveRate(perSecond int) error {
	if perSecond < 1 || perSecond > maxMoveRate {
		return awserr.InvalidValue("MaxNumberOfMessagesPerSecond", perSecond, "Must be between 1 and 500, if provided.")
	}
	return nil
}

// StartMove is StartMessageMoveTask, with q as the source. Either argument may be zero.
func (q *Queue) StartMove(ctx context.Context, destinationARN string, perSecond int) (handle string, err error) {
	if err := CheckMoveRate(perSecond); err != nil && perSecond != 0 {
		return "", err
	}
	if len(q.DeadLetterSources()) == 0 {
		return "", awserr.Invalid("Source queue must be configured as a Dead Letter Queue.")
	}
	text, _ := json.Marshal(taskHandle{uuid.NewString(), q.arn}) // two strings
	handle = base64.StdEncoding.EncodeToString(text)
	return handle, q.do(ctx, func() error {
		if destinationARN != "" {
			destination, err := q.service.moveQueue("DestinationArn", destinationARN)
			if err != nil {
				return err
			}
			if destination.fifo != q.fifo {
				return awserr.Invalid("The source and destination queues must be of the same type.")
			}
			if destination.id.Region != q.id.Region || destination.id.Account != q.id.Account {
				return awserr.Invalid("The source and destination queues must be in the same region and account.")
			}
		}
		if q.runningTask() != nil {
			return awserr.Invalid("There is already a task running. Only one active task is allowed for a source queue arn at a given time.")
		}
		now := toTime(q.service.op.now)
		q.tasks = append(q.tasks[max(0, len(q.tasks)-keptTasks+1):], &MoveTask{
			Handle: handle, Status: MoveRunning, SourceARN: q.arn, DestinationARN: destinationARN,
			PerSecond: perSecond, StartedAt: now, ToMove: q.counts[visible],
		})
		q.moveTimer.Set(now)
		q.save()
		return nil
	})
}

// MoveTasks is ListMessageMoveTasks: the latest n tasks, newest first.
func (q *Queue) MoveTasks(n int) (tasks []MoveTask, err error) {
	if n < 1 || n > keptTasks {
		return nil, awserr.InvalidValue("MaxResults", n, "Must be between 1 and 10, if provided.")
	}
	q.view(func() {
		for _, task := range slices.Backward(q.tasks[max(0, len(q.tasks)-n):]) {
			tasks = append(tasks, *task)
		}
	})
	return tasks, nil
}

// CancelMove is CancelMessageMoveTask. It returns how many messages had been moved.
func (q *Queue) CancelMove(ctx context.Context, handle string) (moved int, err error) {
	err = q.do(ctx, func() error {
		if !slices.ContainsFunc(q.tasks, func(task *MoveTask) bool { return task.Handle == handle }) {
			return awserr.New(awserr.ResourceNotFound, "Task does not exist.")
		}
		task := q.runningTask()
		if task == nil || task.Handle != handle {
			return awserr.Invalid("Only active tasks can be cancelled.")
		}
		task.Status, moved = MoveCancelled, task.Moved
		q.moveTimer.Stop()
		q.save()
		return nil
	})
	return moved, err
}

func (q *Queue) runningTask() *MoveTask {
	if n := len(q.tasks); n > 0 && q.tasks[n-1].Status == MoveRunning {
		return q.tasks[n-1]
	}
	return nil
}

// moveDue takes the running task one step further. It ignores a failure of the store,
// which every other call will report.
func (q *Queue) moveDue() {
	_ = q.do(context.Background(), func() error {
		task := q.runningTask()
		if task == nil || q.service.closed { // the timer may have fired just before Close
			return nil
		}
		step, pause := moveMessages, movePause
		if task.PerSecond > 0 {
			step, pause = 1, time.Second/time.Duration(task.PerSecond)
		}
		err := q.move(task, task.Moved+step)
		if task.Status == MoveRunning && (task.Moved == task.ToMove || q.next() == nil) {
			task.Status = MoveCompleted
		}
		if task.Status == MoveRunning && err == nil {
			q.moveTimer.Set(toTime(q.service.op.now).Add(pause))
		}
		q.save()
		return err
	})
}

// move sends messages to their destinations as new messages, until the task has moved
// upTo of them or has finished.
func (q *Queue) move(task *MoveTask, upTo int) error {
	for bytes := 0; task.Moved < min(upTo, task.ToMove) && bytes < moveBytes && q.next() != nil; {
		m := q.next()
		destinationARN := cmp.Or(task.DestinationARN, m.deadLetterSource())
		destination := q.service.queues[destinationARN]
		if destination == nil {
			task.Status, task.FailureReason = MoveFailed, "AWS.SimpleQueueService.NonExistentQueue"
			if destinationARN == "" {
				task.FailureReason = "CouldNotDetermineMessageSource"
			}
			return nil
		}
		c, err := q.readInOrder(m)
		if err != nil {
			return err
		}
		if c == nil {
			task.ToMove--
			continue
		}
		d := q.delivery(m, c)
		bytes += int(m.Size)
		task.Moved++
		q.drop(m)
		destination.catchUp()
		ref := m.ref()
		ref.NewID = destination.enqueue(&content{d.Message, d.MD5OfBody}, "").ID
		q.record(journal.Event{Kind: journal.Redriven, Target: destination.arn}, ref)
	}
	return nil
}
