package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	queuedump "github.com/redoload/redoload/loader/source/queue/dump"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/redo/dump"
)

func (a *app) dumpCommand() *cobra.Command {
	var options dump.Options
	var asJSON, asSQL bool
	cmd := &cobra.Command{
		Use:   "dump PATH...",
		Short: "Print what redo logs or a queue hold",
		Long: "Print what redo logs hold, and check every block. A path is a file, a\n" +
			"folder or a pattern. No dictionary is needed. Times are the database host's.\n" +
			"A queue's folder, or segments of it, are listed and checked in the same way.",
		Example: "  redoload dump /u01/archive\n  redoload dump --records --json arch1_15_1224959854.dbf",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("dump takes at least one file, folder or pattern")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Summary, "summary", false, "each log's header and counts, then totals (the default)")
	flags.BoolVar(&options.Transactions, "transactions", false, "each transaction, in the order of their ends")
	flags.BoolVar(&options.Records, "records", false, "each record, with the bytes of its row change")
	flags.BoolVar(&asJSON, "json", false, "one JSON object a line")
	flags.BoolVar(&asSQL, "sql", false, "the statements of a queue in the format SQL, as a script")
	flags.BoolVar(&options.Checksums, "checksums", true, "false for a database with DB_BLOCK_CHECKSUM=OFF")
	for _, other := range []string{"summary", "transactions", "records", "json"} {
		cmd.MarkFlagsMutuallyExclusive("sql", other)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if asSQL {
			return a.dumpScript(cmd.Context(), args)
		}
		options.Summary = options.Summary || !options.Transactions && !options.Records
		if slices.ContainsFunc(args, queue.Is) {
			return a.dumpQueues(cmd.Context(), args, options.Summary, options.Transactions, options.Records, asJSON)
		}
		paths := make([]grammar.Path, len(args))
		for i, arg := range args {
			paths[i].Path = arg
		}
		files, err := redo.Find(paths, options.Checksums)
		if err != nil {
			return err
		}
		if len(files.Logs) == 0 {
			return errors.Join(files.Unreadable...)
		}
		out := bufio.NewWriter(a.stdout)
		encoder := json.NewEncoder(out)
		err = dump.Logs(cmd.Context(), files.Logs, options, func(item dump.Item) error {
			if asJSON {
				return encoder.Encode(item)
			}
			_, err := fmt.Fprintln(out, item)
			return err
		})
		return errors.Join(errors.Join(files.Unreadable...), files.Gaps(), err, out.Flush())
	}
	return cmd
}

// dumpScript takes one path, as nothing would show a gap between two.
func (a *app) dumpScript(ctx context.Context, paths []string) error {
	if len(paths) > 1 || !queue.Is(paths[0]) {
		return change.Errorf(change.Misconfigured, "--sql takes one queue").WithCure("name the folder of a queue in the format SQL, or one of its segments")
	}
	out := bufio.NewWriter(a.stdout)
	return errors.Join(queuedump.Script(ctx, paths[0], out), out.Flush())
}
