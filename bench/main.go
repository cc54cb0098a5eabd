// Command bench measures sluice, durable and in memory, side by side with other
// servers that are already running on loopback. It takes turns between them, and
// prints medians and ratios. docs/performance.md has the method.
//
//	go run ./bench -sqs goaws=127.0.0.1:4100 -invoke rie=127.0.0.1:8080
//	go run ./bench -only 'backlog|reopen' -long
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// kind is what a server must offer to take part in a benchmark.
type kind string

const (
	sqs         kind = "sqs"
	dynamoDB    kind = "dynamodb"
	mapping     kind = "mapping"
	invoke      kind = "invoke"
	forwarded   kind = "forwarded" // it starts a sluice of its own for each DynamoDB peer, and one for none
	noPeers     kind = "no peers"  // peers would take many minutes
	freshServer kind = ""          // it starts a sluice of its own
)

type benchmark struct {
	name, unit string // a unit that ends in /s is better when higher
	kind       kind
	long       bool
	measure    func(addr string) (float64, error)
}

func benchmarks(binary, handler string) []benchmark {
	fresh := func(measure func(*server, string) (float64, error)) func(string) (float64, error) {
		return func(string) (float64, error) { return onFresh(binary, measure) }
	}
	ofRun := func(l load) func(string) (float64, error) {
		return func(string) (float64, error) { return l.memoryOfRun(binary, handler) }
	}
	const messages = "messages/s"
	return []benchmark{
		{"queue to handler", messages, mapping, false, load{messages: 10_000, batch: 10}.throughHandler},
		{"100,000 to handler", messages, noPeers, false, load{messages: 100_000, batch: 10}.throughHandler},
		{"a write for each message", messages, forwarded, false, func(peer string) (float64, error) { return throughWriter(binary, handler, peer) }},
		{"send to handler", "ms", mapping, false, toHandler},
		{"HTTP invoke", "calls/s", invoke, false, invokes},
		{"batches of 10", messages, sqs, false, load{messages: 20_000, batch: 10}.lifecycles},
		{"FIFO, 100 groups", messages, sqs, false, load{messages: 20_000, batch: 10, groups: 100}.lifecycles},
		{"single calls", messages, sqs, false, load{messages: 5000, batch: 1}.lifecycles},
		{"bodies of 64 KB", messages, sqs, false, load{messages: 2000, batch: 10, size: 64_000}.lifecycles},
		{"send to long poll", "ms", sqs, false, toLongPoll},
		{"item calls", "calls/s", dynamoDB, false, itemCalls},
		{"worker, 20 ms away", messages, freshServer, false, fresh(func(s *server, _ string) (float64, error) { return throughWorker(s, handler) })},
		{"start to ready", "ms", freshServer, false, fresh(startup)},
		{"idle memory", "MB", freshServer, false, fresh(idleMemory)},
		{"memory of run, 500,000", "MB", freshServer, false, ofRun(load{messages: 500_000, size: 250})},
		{"memory of run, 1 MiB bodies", "MB", freshServer, false, ofRun(load{messages: 300, size: 1 << 20})},
		{"memory of send, 400,000", "MB", freshServer, false, fresh(load{messages: 400_000, size: 20}.memoryOfSend)},
		{"backlog of 500,000", messages, sqs, true, load{messages: 20_000, batch: 10, backlog: 500_000}.lifecycles},
		{"backlog, 100,000 groups", messages, sqs, true, load{messages: 20_000, batch: 10, backlog: 500_000, groups: 100_000}.lifecycles},
		{"reopen a million", "ms", freshServer, true, fresh(reopening)},
		{"memory of run, 1 GiB", "MB", freshServer, true, ofRun(load{messages: 1 << 22, size: 255})},
		{"memory for 5 GB", "MB", freshServer, true, fresh(largeBacklog)},
		{"memory for 10 million", "MB", freshServer, true, fresh(soak)},
	}
}

type peer struct{ name, addr string }

func main() {
	peers := map[kind][]peer{}
	for k, offers := range map[kind]string{
		sqs:      "SQS's JSON protocol",
		dynamoDB: "DynamoDB's item calls",
		mapping:  "a queue named handler, mapped to ./bench/handler",
		invoke:   "./bench/handler on the Runtime Interface Emulator's path",
	} {
		flag.Func(string(k), "a peer, as `NAME=IP:PORT`, that has "+offers+"; repeats", func(spec string) error {
			name, addr, _ := strings.Cut(spec, "=")
			if at, err := netip.ParseAddrPort(addr); err != nil || !at.Addr().IsLoopback() {
				return errors.New("give a name and a loopback address, such as goaws=127.0.0.1:4100")
			}
			peers[k] = append(peers[k], peer{name, addr})
			return nil
		})
	}
	binary := flag.String("sluice", "bin/sluice", "the `binary` to measure")
	only := flag.String("only", "", "run only the benchmarks whose names match this `regexp`")
	long := flag.Bool("long", false, "add the benchmarks that take minutes")
	rounds := flag.Int("rounds", 5, "measurements of each server")
	flag.Parse()

	chosen, err := regexp.Compile(*only)
	if err == nil {
		err = run(*binary, peers, max(1, *rounds), func(b benchmark) bool { return chosen.MatchString(b.name) && (*long || !b.long) })
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(binary string, peers map[kind][]peer, rounds int, wanted func(benchmark) bool) error {
	dir, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	handler, err := buildHandler(dir)
	if err != nil {
		return err
	}
	durable, err := serve(binary, handler, "--data", filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer durable.stop() //nolint:errcheck // it has been measured
	memory, err := serve(binary, handler, "--memory")
	if err != nil {
		return err
	}
	defer memory.stop() //nolint:errcheck // it has been measured

	for _, b := range benchmarks(binary, handler) {
		if !wanted(b) {
			continue
		}
		servers := []peer{{name: "sluice"}}
		switch b.kind {
		case freshServer:
		case forwarded:
			servers = append(servers, peers[dynamoDB]...)
		default:
			servers = append([]peer{{"sluice", durable.addr}, {"sluice --memory", memory.addr}}, peers[b.kind]...)
		}
		if err := compare(b, servers, rounds); err != nil {
			return err
		}
	}
	return nil
}

// compare prints each server's figure, and how many times better the first server's is.
// A peer that fails is reported, and is not measured again.
func compare(b benchmark, servers []peer, rounds int) error {
	samples, failures := make([][]float64, len(servers)), make([]error, len(servers))
	for round := range rounds {
		for turn := range servers {
			i := (round + turn) % len(servers) // so that none always follows the same one
			if failures[i] == nil {
				var sample float64
				sample, failures[i] = b.measure(servers[i].addr)
				samples[i] = append(samples[i], sample)
			}
		}
	}
	fmt.Printf("%s (%s)\n", b.name, b.unit)
	for i, s := range servers {
		if failures[i] != nil {
			fmt.Printf("  %-16s failed: %v\n", s.name, failures[i])
			continue
		}
		figure := median(samples[i])
		fmt.Printf("  %-16s %9s  (%s to %s)", s.name, round(figure), round(slices.Min(samples[i])), round(slices.Max(samples[i])))
		if ratio := figure / median(samples[0]); i > 0 {
			if strings.HasSuffix(b.unit, "/s") {
				ratio = 1 / ratio
			}
			fmt.Printf("  sluice is %.2fx as fast", ratio)
		}
		fmt.Println()
	}
	return cmp.Or(failures[:min(2, len(failures))]...)
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func round(figure float64) string {
	if figure < 100 {
		return fmt.Sprintf("%.3g", figure)
	}
	return fmt.Sprintf("%.0f", figure)
}
