package queue_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/queue"
)

// fifoCall is an operation on a FIFO queue whose clock stands still.
type fifoCall struct {
	action      string // send, receive, delete or release
	group, body string
}

// fifoGroup is a group's undeleted messages, of which only the first can be in flight.
type fifoGroup struct {
	bodies   []string
	inFlight bool
}

type fifoState map[string]fifoGroup

// fifoModel lets a receive of one message take the head of any free group, and
// find nothing only if none is free.
var fifoModel = porcupine.Model{
	Init: func() any { return fifoState{} },
	Step: func(before, input, _ any) (bool, any) {
		call, state := input.(fifoCall), maps.Clone(before.(fifoState))
		g := state[call.group]
		isHead := len(g.bodies) > 0 && g.bodies[0] == call.body
		switch {
		case call.action == "send":
			g.bodies = append(slices.Clip(g.bodies), call.body)
		case call.body == "":
			free := func(g fifoGroup) bool { return len(g.bodies) > 0 && !g.inFlight }
			return !slices.ContainsFunc(slices.Collect(maps.Values(state)), free), state
		case !isHead || g.inFlight == (call.action == "receive"):
			return false, state
		case call.action == "delete":
			g = fifoGroup{bodies: g.bodies[1:]}
		default:
			g.inFlight = !g.inFlight
		}
		state[call.group] = g
		return true, state
	},
	Equal: func(a, b any) bool {
		return maps.EqualFunc(a.(fifoState), b.(fifoState), func(a, b fifoGroup) bool {
			return a.inFlight == b.inFlight && slices.Equal(a.bodies, b.bodies)
		})
	},
}

func TestConcurrentHistoriesOfAFIFOQueueAreLinearizable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir(), queue.Options{})
	for round := range 20 { // short histories, since the check is exponential in their sends
		history := runClients(w.create(fmt.Sprint(round, ".fifo"), nil), uint64(round))
		if !porcupine.CheckOperations(fifoModel, history) {
			t.Fatalf("this history is not linearizable: %v", history)
		}
	}
}

func runClients(q named, seed uint64) []porcupine.Operation {
	var (
		clients   sync.WaitGroup
		ticks     atomic.Int64
		histories [4][]porcupine.Operation
	)
	for client := range histories {
		clients.Go(func() {
			record := func(call fifoCall, start int64, err error) {
				histories[client] = append(histories[client],
					porcupine.Operation{ClientId: client, Input: must(call, err), Call: start, Return: ticks.Add(1)})
			}
			random := rand.New(rand.NewPCG(seed, uint64(client)))
			var held []queue.Delivery
			for step := range 25 {
				switch start, choice := ticks.Add(1), random.IntN(5); {
				case choice == 0:
					group := fmt.Sprint(random.IntN(3))
					body := fmt.Sprint(group, ":", client, "-", step)
					q.send(body)
					record(fifoCall{"send", group, body}, start, nil)
				case held == nil:
					call := fifoCall{action: "receive"}
					if held = q.receive(1); held != nil {
						call.group, call.body = held[0].GroupID, held[0].Body
					}
					record(call, start, nil)
				case choice == 1:
					record(fifoCall{"release", held[0].GroupID, held[0].Body}, start, q.hide(held[0], 0))
					held = nil
				default:
					record(fifoCall{"delete", held[0].GroupID, held[0].Body}, start, q.delete(held[0]))
					held = nil
				}
			}
		})
	}
	clients.Wait()
	return slices.Concat(histories[:]...)
}
