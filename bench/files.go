package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
)

// writeFile writes a file with one of the load's messages on each line, and returns its path.
func (l load) writeFile(dir string) (string, error) {
	file, err := os.Create(filepath.Join(dir, "messages.txt"))
	if err != nil {
		return "", err
	}
	w := bufio.NewWriter(file)
	for i := range l.messages {
		at := i * l.size % (len(noise) - l.size)
		fmt.Fprintln(w, noise[at:at+l.size])
	}
	return file.Name(), cmp.Or(w.Flush(), file.Close())
}

// memoryOfRun returns the peak memory of sluice run, without its handlers'.
func (l load) memoryOfRun(binary, handler string) (float64, error) {
	dir, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	file, err := l.writeFile(dir)
	if err != nil {
		return 0, err
	}
	run := server{cmd: exec.Command(binary, "run", handler, "--send", file, "--json")}
	stdout, err := run.cmd.StdoutPipe()
	if err == nil {
		err = run.cmd.Start()
	}
	if err != nil {
		return 0, err
	}
	return run.peakDuring(func() error {
		var summary struct{ Succeeded int }
		readErr := json.NewDecoder(stdout).Decode(&summary)
		if err := cmp.Or(run.cmd.Wait(), readErr); err != nil {
			return fmt.Errorf("sluice run: %w", err)
		}
		if summary.Succeeded != l.messages {
			return fmt.Errorf("%d of %d messages succeeded", summary.Succeeded, l.messages)
		}
		return nil
	})
}

// memoryOfSend returns the server's peak memory while sluice send fills a queue that nothing reads.
func (l load) memoryOfSend(s *server, dir string) (float64, error) {
	queueURL, _, err := createQueue(s.addr, false)
	if err != nil {
		return 0, err
	}
	file, err := l.writeFile(dir)
	if err != nil {
		return 0, err
	}
	return s.peakDuring(func() error {
		out, err := exec.Command(s.cmd.Path, "send", path.Base(queueURL), "--send", file, "--endpoint", "http://"+s.addr).CombinedOutput()
		if err != nil {
			return fmt.Errorf("sluice send: %w\n%s", err, out)
		}
		return nil
	})
}
