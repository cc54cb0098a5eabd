package sluicetest

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/tempdir"
	"github.com/sluice/sluice/internal/project"
)

// builds are shared by every test of the binary.
var builds buildCache

// buildCache builds each source once, into a folder that is removed when the test binary ends.
type buildCache struct {
	mu     sync.Mutex // guards the fields below, and is held during a build
	dir    string
	remove func() error              // never called; if it were collected, the folder would go at once
	from   map[string]project.Builds // by working directory, to which a source's paths are relative
}

func (c *buildCache) codeOf(f *project.Function) (sluice.Code, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	working, err := os.Getwd()
	if err != nil {
		return sluice.Code{}, err
	}
	if c.dir == "" {
		if c.dir, c.remove, err = tempdir.New("sluice-build-"); err != nil {
			return sluice.Code{}, fmt.Errorf("make a folder to build in: %w; set TMPDIR to a folder that the test can write to", err)
		}
		c.from = map[string]project.Builds{}
	}
	if c.from[working] == nil {
		c.from[working] = project.Builds{}
	}
	// The build outlives the test that starts it, so it does not take that test's context.
	c.from[working].Add(context.Background(), &project.Project{Functions: []*project.Function{f}, BuildDir: c.dir})
	built := c.from[working][f.Source]
	return built.Code, built.Err
}
