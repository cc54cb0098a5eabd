package main

import (
	"io"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/project/feed"
)

// inputFlags say which messages to send.
type inputFlags struct {
	files          []string
	group, groupBy string
	whole          bool
}

func (f *inputFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.files, "send", nil, "send the messages in `[QUEUE=]FILE`: lines, JSON or a saved event; a bucket gets the file itself; - is standard input; repeats")
	flags.BoolVar(&f.whole, "whole", false, "send each file as the body of one message")
	flags.StringVar(&f.group, "group", "", "the message group `id` of all the messages")
	flags.StringVar(&f.groupBy, "group-by", "", "take each message's group from this JSON `field` of its body")
}

func (f *inputFlags) input(to string) feed.Input {
	return feed.Input{To: to, Group: f.group, GroupBy: f.groupBy}
}

// read returns the files' messages. Those that name no queue go to the one given.
func (f *inputFlags) read(stdin io.Reader, to string) ([]feed.Input, error) {
	if f.group != "" && f.groupBy != "" {
		return nil, usagef("give --group or --group-by, not both")
	}
	if f.whole && len(f.files) == 0 {
		return nil, usagef("--whole is for the files of --send, and there is none")
	}
	var inputs []feed.Input
	for _, argument := range f.files {
		in := f.input(to)
		if err := in.Open(argument, stdin, f.whole); err != nil {
			return nil, usagef("%w", err)
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}
