package main

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/target"
	"github.com/sluice/sluice/internal/remote"
)

// readSettings makes the targets take the settings of the queue at the URL of --settings-from.
func (f *targetFlags) readSettings(ctx context.Context, flag *pflag.Flag, region string, paths []string) error {
	if !flag.Changed {
		return nil
	}
	url := flag.Value.String()
	if err := remote.CheckURL(url); err != nil {
		return usagef("--settings-from: %w", err)
	}
	if len(paths) > 1 && slices.ContainsFunc(paths, func(path string) bool { return !target.IsTemplate(path) }) {
		return usagef("--settings-from has the settings of one function; give one target, or only templates")
	}
	settings, err := remote.ReadSettings(ctx, url, remote.Options{Region: region})
	if err == nil {
		f.deployed, err = project.NewDeployed(url, settings)
	}
	if err == nil && f.settings.Changed("fifo") {
		f.deployed.FIFO = f.fifo
	}
	return err
}
