package main

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/base/flagvalue"
	"github.com/sluice/sluice/internal/base/limits"
	"github.com/sluice/sluice/internal/project/feed"
	"github.com/sluice/sluice/queue"
)

type sendFlags struct {
	clientFlags
	input      inputFlags
	attributes []string
	delay      flagvalue.Seconds
}

func sendCommand() *cobra.Command {
	f := sendFlags{delay: flagvalue.Seconds{Range: limits.Delay}}
	cmd := &cobra.Command{
		Use:   "send QUEUE [MESSAGE...]",
		Short: "Send messages to a queue, a topic or a bus, or a file to a bucket",
		Long: "Send sends the messages that are typed, those in the files of --send, or else those on\n" +
			"standard input. If one is refused, none from the same place is sent.\n\n" +
			"A file has a message on each line, or is a JSON array, an SQS event, the entries of\n" +
			"send-message-batch, or the output of receive-message or of sluice peek --json.\n" +
			"Messages that were saved from a queue keep their ids, attributes and groups.",
		Example: `  sluice send orders '{"id": "order-1"}'
  sluice send orders --send samples/orders.jsonl
  sluice send orders --send invoice.xml --whole
  sluice send uploads/invoices/ --send invoice.xml
  seq 1000 | sluice send orders`,
		RunE: f.run,
	}
	f.input.register(cmd.Flags())
	cmd.Flags().StringArrayVar(&f.attributes, "attribute", nil, "give each message the String attribute `NAME=VALUE`; repeats")
	cmd.Flags().Var(&f.delay, "delay", "hide the messages for this long")
	f.register(cmd)
	return cmd
}

func (f *sendFlags) run(cmd *cobra.Command, args []string) error {
	inputs, err := f.inputs(cmd.InOrStdin(), args)
	if err != nil {
		return err
	}
	attributes := queue.Attributes{}
	for _, attribute := range f.attributes {
		name, value, ok := strings.Cut(attribute, "=")
		if !ok {
			return usagef("--attribute is %q; give NAME=VALUE", attribute)
		}
		attributes[name] = queue.Attribute{DataType: "String", StringValue: value}
	}
	for i := range inputs {
		kinds, _ := f.client().Kinds(cmd.Context(), inputs[i].To) // sending reports a server that does not answer
		if err := inputs[i].Prepare(kinds.Bucket && !kinds.Queue); err != nil {
			return err
		}
	}
	for _, in := range inputs {
		in.Attributes = attributes
		if cmd.Flags().Changed("delay") {
			in.DelaySeconds = new(int(f.delay.Value.Seconds()))
		}
		if in.Description != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), in.Description)
		}
		sent, err := in.Send(cmd.Context(), f.client().Send)
		if err != nil {
			return err
		}
		if err := f.report(cmd, sent, sent.WriteText); err != nil {
			return err
		}
	}
	return nil
}

func (f *sendFlags) inputs(stdin io.Reader, args []string) ([]feed.Input, error) {
	var to string
	if len(args) > 0 {
		to, args = args[0], args[1:]
	}
	if len(args) == 0 && len(f.input.files) == 0 {
		if to == "" || isTerminal(stdin) {
			return nil, usagef(`send needs a queue and messages, as in: sluice send orders '{"id": 1}'`)
		}
		f.input.files = []string{"-"}
	}
	typed := f.input.input(to)
	for _, body := range args {
		switch {
		case body == "-":
			f.input.files = append(f.input.files, body)
		case feed.IsFile(body):
			return nil, usagef("%s is a file; to send what is in it, write --send %[1]s", body)
		case !utf8.ValidString(body):
			return nil, usagef("the message %q is not UTF-8", body)
		default:
			if err := typed.Add(body); err != nil {
				return nil, err
			}
		}
	}
	inputs, err := f.input.read(stdin, to)
	if typed.Count() > 0 {
		inputs = append(inputs, typed)
	}
	return inputs, err
}
