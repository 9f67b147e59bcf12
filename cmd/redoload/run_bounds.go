package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader/change"
)

// boundFlags say when a run ends.
type boundFlags struct {
	follow bool
	until  uint64
	length time.Duration
}

func (f *boundFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.follow, "follow", false, "keep going until a signal; for a live database, redo logs, a queue or a topic")
	cmd.Flags().Var((*scnFlag)(&f.until), "until-scn", "end with the commits at SCN `N`; with --follow, wait for them")
	cmd.Flags().DurationVar(&f.length, "for", 0, "end at the first checkpoint after this `TIME`, such as 10m")
	cmd.MarkFlagsMutuallyExclusive("until-scn", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("for", "dry-run")
}

func (f *boundFlags) check(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("until-scn") && f.until == 0:
		return change.Errorf(change.Misconfigured, "--until-scn needs an SCN above 0")
	case cmd.Flags().Changed("for") && f.length <= 0:
		return change.Errorf(change.Misconfigured, "--for needs a time above 0, such as 10m")
	}
	return nil
}
