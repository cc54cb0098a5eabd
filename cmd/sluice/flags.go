package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/base/outfile"
)

func secondsIn(r limits.Range[time.Duration]) flagvalue.Seconds {
	return flagvalue.Seconds{Value: r.Default, Range: r}
}

func countIn(r limits.Range[int]) flagvalue.Count { return flagvalue.Count{Value: r.Default, Range: r} }

func count(initial, least, most int) flagvalue.Count {
	return countIn(limits.Range[int]{Min: least, Max: most, Default: initial})
}

// ifGiven returns a flag's value, or nil if the user did not give the flag.
func ifGiven[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}

// subset adds flags to all, and returns them as a set of their own.
func subset(all *pflag.FlagSet, register func(*pflag.FlagSet)) *pflag.FlagSet {
	some := pflag.NewFlagSet("", pflag.ContinueOnError)
	some.SortFlags = false
	register(some)
	all.AddFlagSet(some)
	return some
}

// refuseGiven returns an error if the user gave any of flags, which would have no effect.
func refuseGiven(flags *pflag.FlagSet, reason string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && err == nil {
			err = usagef("--%s %s", flag.Name, reason)
		}
	})
	return err
}

// openOutput opens the file that a flag names, or returns nil if the flag is not given.
// It refuses a file that a target or another flag names too.
func openOutput(cmd *cobra.Command, name string, targets []string) (*outfile.File, error) {
	flag := cmd.Flags().Lookup(name)
	if !flag.Changed {
		return nil, nil
	}
	f, err := outfile.Open("--"+name, flag.Value.String(), fileArguments(cmd, name, targets)...)
	if err != nil {
		return nil, usagef("%w", err)
	}
	return f, nil
}

// fileArguments returns standard input, the targets, and the values of all flags but one
// whose help says that they take a file or a path.
func fileArguments(cmd *cobra.Command, except string, targets []string) []string {
	arguments := append([]string{"/dev/stdin"}, targets...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		form, _ := pflag.UnquoteUsage(flag)
		form = strings.ToLower(form)
		if flag.Name == except || !strings.Contains(form, "file") && !strings.Contains(form, "path") {
			return
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			arguments = append(arguments, list.GetSlice()...)
		} else {
			arguments = append(arguments, flag.Value.String())
		}
	})
	return arguments
}
