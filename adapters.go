package sluice

import (
	"context"

	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// invoker is the runtime as a mapping sees it.
type invoker struct{ *runtime.Service }

func (i invoker) Describe(function string) (eventsource.Function, error) {
	f, err := i.Get(function)
	return eventsource.Function{Name: f.Name, ARN: f.ARN, Timeout: f.Timeout}, err
}

func (i invoker) Start(r eventsource.Request) (func() eventsource.Result, error) {
	call, err := i.Service.Start(r.Request)
	if err != nil {
		return nil, err
	}
	return func() eventsource.Result {
		if r.Canceled != nil && r.Canceled() {
			call.Cancel()
			return eventsource.Result{Failed: true}
		}
		return call.Wait()
	}, nil
}

// deliver sends the outcome of an asynchronous invocation to a queue or a topic.
func (s *Server) deliver(ctx context.Context, targetARN, body string, list []runtime.Attribute) error {
	attributes := queue.Attributes{}
	for _, a := range list {
		attributes[a.Name] = queue.Attribute{DataType: a.DataType, StringValue: a.Value}
	}
	if target, _ := arn.Parse(targetARN); target.Service == "sns" {
		t, err := s.topics.Find(targetARN)
		if err == nil {
			_, err = t.Publish(ctx, topic.Message{Body: body, Attributes: attributes})
		}
		return err
	}
	q, err := s.queues.Find(targetARN)
	if err == nil {
		_, err = q.Send(ctx, queue.Message{Body: body, Attributes: attributes})
	}
	return err
}

// log passes a line of a function's log to CloudWatch Logs and to Options.FunctionLog.
func (s *Server) log(line runtime.LogLine) {
	s.logs.Append(line.Group, line.Stream, line.Text)
	if s.options.FunctionLog != nil {
		s.options.FunctionLog(line)
	}
}
