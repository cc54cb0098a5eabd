package main

import (
	"context"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/awserr"
)

// rehearse tries the targets and their messages on a server in memory, so that
// what is refused has not already changed a data directory or a running server.
func rehearse(ctx context.Context, o sluice.Options, targets []target, inputs []input) error {
	if len(targets) == 0 {
		return nil
	}
	stage, err := onStage(o.Region, o.Account, targets)
	if err != nil {
		return err
	}
	defer stage.Close()
	if err := send(ctx, stage, inputs); awserr.CodeOf(err) != awserr.ResourceNotFound { // the directory may have that queue
		return err
	}
	return nil
}

// onStage returns a server in memory that has the targets and runs nothing.
func onStage(region, account string, targets []target) (*sluice.Server, error) {
	stage, err := sluice.New(sluice.Options{Region: region, Account: account, Offline: true, Paused: true})
	if err != nil {
		return nil, err
	}
	if err := apply(stage, targets); err != nil {
		_ = stage.Close() // nothing has run
		return nil, err
	}
	return stage, nil
}
