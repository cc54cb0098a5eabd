package project

import (
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/limits"
)

// QueueStandIn returns a queue to take the place of one outside the project, which is
// first referred to at a position.
func QueueStandIn(at Position, name string) *Queue {
	q := &Queue{Origin: Origin{At: at}, Queue: sluice.Queue{Name: name, Attributes: map[string]string{}}}
	if strings.HasSuffix(name, ".fifo") {
		q.Attributes["FifoQueue"] = "true"
	}
	return q
}

// TopicStandIn is [QueueStandIn] for a topic.
func TopicStandIn(at Position, name string) *Topic {
	fifo := strconv.FormatBool(strings.HasSuffix(name, ".fifo"))
	return &Topic{Origin: Origin{At: at}, Name: name, Attributes: map[string]string{"FifoTopic": fifo}}
}

// OpenPolicy returns a policy that lets any topic, bucket or rule call an action, such as
// sqs:SendMessage. It takes the place of a policy that the project does not show.
func OpenPolicy(action string) string {
	return `{"Statement":[{"Effect":"Allow","Action":"` + action + `","Resource":"*",` +
		`"Principal":{"Service":["events.amazonaws.com","s3.amazonaws.com","sns.amazonaws.com"]}}]}`
}

// RaiseVisibility makes the visibility timeout of a stand-in at least advised.
func (q *Queue) RaiseVisibility(advised time.Duration) {
	has, _ := strconv.Atoi(q.Attributes["VisibilityTimeout"])
	q.Attributes["VisibilityTimeout"] = strconv.Itoa(max(has, int(max(advised, limits.VisibilityTimeout.Default).Seconds())))
}
