// Command sluice runs AWS Lambda functions behind SQS queues on this machine,
// and explains what happened to every message. See "sluice help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/headroom"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/project"
)

// version is set by release builds.
var version string

func main() { os.Exit(execute()) }

func execute() (status int) {
	headroom.Limit()
	root := newRoot()
	// Cobra reports bad flags and arguments before it gets this far.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if errors.Is(err, errReported) {
		return 1
	}
	fmt.Fprintln(os.Stderr, "sluice:", plain.Text(strings.TrimSpace(err.Error())))
	if !started {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
	}
	if _, bad := errors.AsType[project.UsageError](err); bad || !started {
		return 2
	}
	return 1
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Run AWS Lambda functions behind SQS queues on this machine",
		Long: "sluice runs AWS Lambda functions behind SQS queues on this machine, the way AWS\n" +
			"does, and explains what happened to every message.",
		Example: `  sluice run ./orders --send orders.jsonl    # every retry, without the waiting
  sluice serve ./orders                      # stay up at http://127.0.0.1:4566
  sluice send orders '{"id": 1}'`,
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run functions:", []*cobra.Command{runCommand(), exploreCommand(), serveCommand(), checkCommand(), labCommand()}},
		{"Act on a running server:", []*cobra.Command{
			sendCommand(), invokeCommand(), statusCommand(), peekCommand(), traceCommand(), doctorCommand(),
			redriveCommand(), advanceCommand(), drainCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID, cmd.Flags().SortFlags = group.title, false
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print sluice's version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "sluice", root.Version) },
	})
	return root
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// usagef returns an error for bad usage or a bad setting, for which the exit status is 2.
func usagef(format string, args ...any) error { return project.Usagef(format, args...) }

// errReported makes the exit status 1 when the output has already said why.
var errReported = errors.New("see above")

// arguments checks that the number of arguments is from least to most. Most may be -1
// for no limit. Missing describes the arguments, for the error that there are too few.
func arguments(least, most int, missing string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", cmd.Name(), missing)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%s does not know what to do with %q", cmd.Name(), args[most])
		}
		return nil
	}
}
