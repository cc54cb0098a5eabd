// Package lab tries settings against a workload, in simulated time.
//
// Each cell of an experiment is one seeded loop with no goroutines. It drives
// the real [queue.Service] and [eventsource.Machine] under the runtime's rules
// of admission and timeout, and a [journal.Tally] counts its fates. Only the
// handler and the time that calls take are simulated.
package lab

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/prose"
)

// The limits of an experiment.
const (
	MaxCells    = 2500
	MaxMessages = 1_000_000
)

// Experiment is a workload, and the settings to try on it.
type Experiment struct {
	Workload
	// Sweep may leave out Visibility and Timeout, which then suit the workload.
	// Any other setting that it leaves out is 0, or for BatchSize, 10.
	Sweep Sweep
	// Today, if not nil, is the settings that are in use. They are simulated too, and
	// give their values to the settings that Sweep leaves out.
	Today *Settings
	// Longest is the longest invocation that is known to have happened, or 0. It may be
	// too rare to be simulated, so the lab prefers a timeout that is above it.
	Longest time.Duration
	// Timelines asks for each cell's [Cell.Timeline], which doubles the work.
	Timelines bool
	// Progress, if not nil, is called from any goroutine as each cell ends, with how many there are in all.
	Progress func(cells int)
}

// Result is the outcome of an experiment. The same experiment always has the same result.
type Result struct {
	Workload Workload
	Sweep    Sweep
	// Cells are every combination of the sweep. The first setting varies fastest.
	Cells          []Cell
	Recommendation Recommendation
	Today          *Today // nil if the experiment has none
}

// Run simulates every cell, on every core. Its error is ctx's cause, or says
// what is wrong with the experiment.
func Run(ctx context.Context, e Experiment) (*Result, error) {
	if err := errors.Join(e.check(), checkSize(e.Sweep)); err != nil {
		return nil, err
	}
	jobs := e.jobs()
	sweep, err := e.complete(ctx, jobs)
	if err != nil {
		return nil, err
	}
	r := &Result{Workload: e.Workload, Sweep: sweep, Cells: make([]Cell, sweep.size())}
	group, groupCtx := errgroup.WithContext(ctx)
	// A cell takes over a kilobyte for each message in its backlog, so few of the largest run at once.
	group.SetLimit(min(runtime.GOMAXPROCS(0), 2*MaxMessages/e.Messages))
	for i := range r.Cells {
		group.Go(func() (err error) {
			if r.Cells[i], err = e.try(groupCtx, jobs, sweep.cell(i)); err == nil && e.Progress != nil {
				e.Progress(len(r.Cells))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if e.Today != nil {
		if r.Today, err = e.tryToday(ctx, jobs, r.Cells); err != nil {
			return nil, err
		}
	}
	r.Recommendation = r.recommend(e.Longest)
	return r, nil
}

func checkSize(s Sweep) error {
	if s.size() > MaxCells {
		return fmt.Errorf("the settings make more than %s; give fewer values", prose.Count(MaxCells, "cell"))
	}
	return nil
}

func (e *Experiment) try(ctx context.Context, jobs []job, settings Settings) (Cell, error) {
	if err := settings.refusal(e.Groups > 0); err != nil {
		return Cell{Settings: settings, Refused: err.Error()}, nil
	}
	s, err := simulate(ctx, &e.Workload, jobs, settings, nil)
	if err != nil {
		return Cell{}, err
	}
	cell := Cell{Settings: settings, Outcome: s.outcome(), Causes: s.explain()}
	if e.Timelines {
		cell.Timeline, err = s.timeline(ctx)
	}
	return cell, err
}

// complete chooses the timeouts that the sweep leaves out. It runs a trial with the
// longest timeouts, and picks values around the trial's longest invocation. It
// varies a timeout only while fewer than two settings vary, but today's visibility
// timeout is always compared with a range of others.
func (e *Experiment) complete(ctx context.Context, jobs []job) (Sweep, error) {
	sweep := e.Sweep
	if e.Today != nil {
		sweep = e.aroundToday(sweep)
	}
	for setting, values := range sweep {
		if len(values) == 0 && Setting(setting) > Timeout {
			sweep[setting] = []int{Settings{BatchSize: limits.BatchSize.Default}[setting]}
		}
	}
	trial, err := e.largestBatches(sweep)
	if err != nil {
		return sweep, err
	}
	room := 2 - len(sweep.Varied())
	varyVisibility := len(sweep[Visibility]) == 0 && (room > 0 || e.Today != nil)
	if varyVisibility {
		room--
	}
	if len(sweep[Timeout]) == 0 {
		trial[Visibility], trial[Timeout], trial[Heartbeat] = maxVisibility, maxTimeout, 0
		s, err := simulate(ctx, &e.Workload, jobs, trial, nil)
		if err != nil {
			return sweep, err
		}
		steps := 1
		if room > 0 {
			steps = 6
		}
		sweep[Timeout] = roundTimesUpTo(int(max(s.longest, e.Longest)/time.Second), maxTimeout, steps)
		if e.Today != nil {
			sweep[Timeout] = including(sweep[Timeout], e.Today[Timeout])
		}
	}
	trial[Timeout] = slices.Max(sweep[Timeout])
	if varyVisibility {
		sweep[Visibility] = roundTimesUpTo(trial.advisedVisibility()-1, maxVisibility, 10)
	} else if len(sweep[Visibility]) == 0 {
		sweep[Visibility] = []int{trial.advisedVisibility()}
	}
	if e.Today != nil && varyVisibility {
		sweep[Visibility] = including(sweep[Visibility], e.Today[Visibility])
	}
	return sweep, checkSize(sweep)
}

// largestBatches returns the cell whose batches are likely to be the largest,
// or AWS's refusal if it would accept no cell.
func (e *Experiment) largestBatches(sweep Sweep) (largest Settings, refusal error) {
	for i := range sweep.size() {
		s := sweep.cell(i)
		if err := s.refusal(e.Groups > 0); err != nil {
			refusal = err
		} else if s[BatchSize] >= largest[BatchSize] && s[BatchWindow] >= largest[BatchWindow] {
			largest = s
		}
	}
	if largest[BatchSize] == 0 {
		return largest, fmt.Errorf("AWS would refuse these settings: %w", refusal)
	}
	return largest, nil
}
