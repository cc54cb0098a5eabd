package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/project/launch"
)

func registerInstruments(flags *pflag.FlagSet, in *launch.Instruments) {
	flags.StringVar(&in.CoverProfile, "coverprofile", "", "write the Go handlers' coverage to a `file`, for go tool cover")
	flags.BoolVar(&in.Race, "race", false, "build Go handlers with the race detector, and exit with 1 after a race")
}

// reportInstruments prints what a closed launch has measured. It returns the
// command's error. After a race the exit status is 1, whatever else has gone wrong.
func reportInstruments(w io.Writer, l *launch.Launch, err error) error {
	l.Measured.Print(w)
	if len(l.Measured.Races) == 0 {
		return err
	}
	if err != nil && !errors.Is(err, errReported) {
		fmt.Fprintln(w, "sluice:", plain.Text(err.Error()))
	}
	return errReported
}
