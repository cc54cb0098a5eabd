package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/lab"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/sluicetest"
)

// labScenario is a backlog for the handler obey.
type labScenario struct {
	name     string
	messages int
	takes    time.Duration
	poison   bool // one message is
	fifo     bool
	settings lab.Settings
	want     journal.Totals
}

func TestLabSluicetestAndARealProcessGiveTheSameFates(t *testing.T) {
	t.Parallel()
	for _, s := range []labScenario{
		{
			name: "a slow handler outlasts its visibility", messages: 2, takes: 4 * time.Second,
			settings: lab.Settings{lab.Visibility: 1, lab.Timeout: 60, lab.BatchSize: 1, lab.MaxReceive: 2},
			want:     journal.Totals{Sent: 2, DeadLettered: 2, Deliveries: 4, Duplicates: 2},
		},
		{
			name: "a handler times out", messages: 1, takes: 9 * time.Second,
			settings: lab.Settings{lab.Visibility: 600, lab.Timeout: 1, lab.BatchSize: 1, lab.MaxReceive: 2},
			want:     journal.Totals{Sent: 1, DeadLettered: 1, Deliveries: 2},
		},
		{
			name: "poison is reported", messages: 20, poison: true,
			settings: lab.Settings{lab.Visibility: 600, lab.Timeout: 60, lab.BatchSize: 10, lab.MaxReceive: 3, lab.ReportFailures: 1},
			want:     journal.Totals{Sent: 20, Succeeded: 19, DeadLettered: 1, Deliveries: 22},
		},
		{
			name: "poison fails its batch", messages: 20, poison: true,
			settings: lab.Settings{lab.Visibility: 600, lab.Timeout: 60, lab.BatchSize: 5, lab.MaxReceive: 2},
			want:     journal.Totals{Sent: 20, Succeeded: 15, DeadLettered: 5, Deliveries: 25, Repeats: 5},
		},
		{
			name: "a timeout repeats its batch", messages: 2, takes: 9 * time.Second,
			settings: lab.Settings{lab.Visibility: 600, lab.Timeout: 1, lab.BatchSize: 2, lab.MaxReceive: 2},
			want:     journal.Totals{Sent: 2, DeadLettered: 2, Deliveries: 4, Repeats: 2},
		},
		{
			name: "poison repeats its FIFO batch", messages: 10, poison: true, fifo: true,
			settings: lab.Settings{lab.Visibility: 600, lab.Timeout: 60, lab.BatchSize: 5, lab.MaxReceive: 3},
			want:     journal.Totals{Sent: 10, Succeeded: 5, DeadLettered: 5, Deliveries: 20, Repeats: 10},
		},
		{
			name: "poison stalls a FIFO group", messages: 10, poison: true, fifo: true,
			settings: lab.Settings{lab.Visibility: 600, lab.Timeout: 60, lab.BatchSize: 1},
			want:     journal.Totals{Sent: 10, Succeeded: 8, Unfinished: 2, Deliveries: 8 + 10}, // the ninth is poison
		},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			simulated, bodies := s.inLab(t)
			for where, got := range map[string]journal.Totals{
				"the lab": simulated, "sluicetest": s.inSluicetest(t, bodies), "a process": s.inProcess(t, bodies),
			} {
				if got != s.want {
					t.Errorf("%s gives %+v, want %+v", where, got, s.want)
				}
			}
		})
	}
}

// These turn on tenths of a second, which only virtual time can promise.
func TestLabAndSluicetestAgreeOnScalingAndThrottling(t *testing.T) {
	for _, s := range []labScenario{
		{name: "four deliveries", messages: 1, takes: 7 * time.Second, settings: lab.Settings{lab.Visibility: 2, lab.Timeout: 10, lab.BatchSize: 1}},
		{
			name: "throttling", messages: 40, takes: 2017 * time.Millisecond,
			settings: lab.Settings{lab.Visibility: 3, lab.Timeout: 3, lab.BatchSize: 1, lab.MaxReceive: 1, lab.ReservedConcurrency: 1},
		},
	} {
		simulated, bodies := s.inLab(t)
		if got := s.inSluicetest(t, bodies); got != simulated || got.Duplicates+got.DeadLettered == 0 {
			t.Errorf("%s: sluicetest gives %+v and the lab %+v; want the same harm", s.name, got, simulated)
		}
	}
}

// inLab also returns the bodies that make obey do what the lab's handler did.
func (s labScenario) inLab(t *testing.T) (journal.Totals, []string) {
	e := lab.Experiment{Timelines: true, Workload: lab.Workload{
		Messages: s.messages, Burst: s.messages, Duration: lab.Fixed(s.takes), MaxDeliveries: sluice.DefaultMaxDeliveries, Seed: 1,
	}}
	if s.poison {
		e.PoisonRate = 1 / float64(s.messages)
	}
	if s.fifo {
		e.Groups = 1
	}
	for setting, value := range s.settings {
		e.Sweep[setting] = []int{value}
	}
	result, err := lab.Run(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	bodies := slices.Repeat([]string{"sleep " + s.takes.String()}, s.messages)
	for _, example := range result.Cells[0].Timeline {
		if example.Poison {
			bodies[example.Number-1] = [...]string{"error", "poison"}[s.settings[lab.ReportFailures]]
		}
	}
	return result.Cells[0].Totals, bodies
}

func (s labScenario) inSluicetest(t *testing.T, bodies []string) (totals journal.Totals) {
	config := sluicetest.Config{
		VisibilityTimeout: s.settings.Time(lab.Visibility), Timeout: s.settings.Time(lab.Timeout), BatchSize: s.settings[lab.BatchSize],
		MaxReceiveCount: s.settings[lab.MaxReceive], ReportBatchItemFailures: s.settings[lab.ReportFailures] == 1,
	}
	if reserved := s.settings[lab.ReservedConcurrency]; reserved > 0 {
		config.ReservedConcurrency = &reserved
	}
	sluicetest.Run(t, func(t *testing.T, server *sluicetest.Server) {
		name, messages := "q", make([]sluice.Message, len(bodies))
		for i, body := range bodies {
			if messages[i].Body = body; s.fifo {
				name, messages[i].GroupID, messages[i].DeduplicationID = "q.fifo", "g", fmt.Sprint(i)
			}
		}
		server.NewQueue(name, obey, config)
		q, err := server.Sluice.Queues().Find(name)
		if err == nil {
			_, err = q.SendAll(t.Context(), messages)
		}
		if err != nil {
			t.Fatal(err)
		}
		server.Drain()
		totals = server.Totals()
	})
	return totals
}

func (s labScenario) inProcess(t *testing.T, bodies []string) (totals journal.Totals) {
	handler, err := exec.LookPath("handler")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sluice", "run", handler, "--send=-", "--json", fmt.Sprint("--fifo=", s.fifo))
	for _, setting := range []lab.Setting{lab.Visibility, lab.Timeout, lab.BatchSize, lab.MaxReceive, lab.ReportFailures} {
		cmd.Args = append(cmd.Args, fmt.Sprintf("--%v=%d", setting, s.settings[setting]))
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(bodies, "\n")), &stderr
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &totals)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return totals
}
