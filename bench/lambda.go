package main

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"time"
)

// function is the name under which a server runs ./bench/handler. A queue of the same
// name feeds it in batches of 10.
const function = "handler"

func buildHandler(dir string) (path string, _ error) {
	path = filepath.Join(dir, function)
	if out, err := exec.Command("go", "build", "-o", path, "./bench/handler").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the handler, from the repository's root: %w\n%s", err, out)
	}
	return path, nil
}

func mappedQueue(c *client) (string, error) {
	out, err := c.sqs("GetQueueUrl", call{QueueName: function})
	return out.QueueURL, err
}

// throughHandler returns messages per second, from the first send until the
// mapping has deleted the last.
func (l load) throughHandler(addr string) (float64, error) {
	c := client{addr: addr}
	defer c.close()
	queueURL, err := mappedQueue(&c)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if err := l.fill(addr, queueURL, 0, l.messages); err != nil {
		return 0, err
	}
	err = awaitEmpty(addr, queueURL)
	return float64(l.messages) / time.Since(start).Seconds(), err
}

// awaitEmpty waits until every message of a queue has been deleted.
func awaitEmpty(addr, queueURL string) error {
	c := client{addr: addr}
	defer c.close()
	// A batch that failed would stay in flight long enough to count as a stall.
	counts := []string{"ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"}
	for left, leftAt := "", time.Now(); left != "0 0"; time.Sleep(5 * time.Millisecond) {
		out, err := c.sqs("GetQueueAttributes", call{QueueURL: queueURL, AttributeNames: counts})
		if err != nil {
			return err
		}
		if now := out.Attributes[counts[0]] + " " + out.Attributes[counts[1]]; now != left {
			left, leftAt = now, time.Now()
		} else if time.Since(leftAt) > stall/2 {
			return fmt.Errorf("the mapping stalled, with these numbers of messages visible and in flight: %s", left)
		}
	}
	return nil
}

// toHandler returns the median milliseconds from a send to the handler.
func toHandler(addr string) (float64, error) {
	c := client{addr: addr}
	defer c.close()
	queueURL, err := mappedQueue(&c)
	if err != nil {
		return 0, err
	}
	pings, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer pings.Close()
	ping := []entry{{MessageBody: fmt.Sprint("ping ", pings.LocalAddr().(*net.UDPAddr).Port)}}
	return latency(func() (time.Duration, error) {
		time.Sleep(5 * time.Millisecond) // for the mapping to be idle
		start := time.Now()
		if err := c.callEntries("SendMessage", queueURL, ping, false); err != nil {
			return 0, err
		}
		_ = pings.SetDeadline(start.Add(stall)) // if it fails, so does the read
		_, err := pings.Read(make([]byte, 1))
		return time.Since(start), err
	})
}

// invokes returns invocations per second from one caller, on the path of AWS's
// Runtime Interface Emulator.
func invokes(addr string) (float64, error) {
	const warmUp, timed = 100, 3000
	c := client{addr: addr}
	defer c.close()
	var start time.Time
	for i := range warmUp + timed {
		if i == warmUp {
			start = time.Now()
		}
		reply, err := c.post("/2015-03-31/functions/function/invocations", "", []byte("{}"))
		if err != nil {
			return 0, err
		}
		if string(reply) != "null" {
			return 0, fmt.Errorf("the function answered %.200s", reply)
		}
	}
	return timed / time.Since(start).Seconds(), nil
}
