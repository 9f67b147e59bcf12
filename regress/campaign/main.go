// Command campaign injects faults into the built program, for every pair of source and
// target, and compares what the target then holds with the model:
//
//	go run ./regress/campaign --seed 1
//
// The seed fixes the pairs, the workloads and the faults, but not how processes are scheduled.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// settings are the command line.
type settings struct {
	seed uint64
	// faults is how many must hit, and perRound how many a round tries.
	faults, perRound int
	// round is the only one to run, unless it is negative.
	round int
	// pair and fault are patterns for the names of those to pick.
	pair, fault string
	// binary is the program. It is built if this is empty.
	binary    string
	jobs      int
	fakeKafka bool
	planted   bool
	// silence is the longest that a connection stalls or stays half open.
	silence time.Duration
}

func defaults() settings {
	return settings{seed: 1, faults: 1000, perRound: 12, round: -1, pair: "*", fault: "*", jobs: 3, silence: 600 * time.Millisecond}
}

func (s *settings) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("campaign", flag.ExitOnError)
	flags.Uint64Var(&s.seed, "seed", s.seed, "fixes the pairs, workloads and faults")
	flags.IntVar(&s.faults, "faults", s.faults, "go on until so many faults have hit")
	flags.IntVar(&s.perRound, "per-round", s.perRound, "the faults of a round")
	flags.IntVar(&s.round, "round", s.round, "run only the round of this `number`")
	flags.StringVar(&s.pair, "pair", s.pair, "only the pairs that match this `pattern`, such as redo:file or '*:kafka-*'")
	flags.StringVar(&s.fault, "fault", s.fault, "only the faults that match this `pattern`, such as 'kill-*'")
	flags.StringVar(&s.binary, "program", s.binary, "the `path` of the program to try, in place of a new build")
	flags.IntVar(&s.jobs, "jobs", s.jobs, "rounds that run side by side")
	flags.BoolVar(&s.fakeKafka, "fake-kafka", s.fakeKafka, "use kfake in place of a real broker")
	flags.BoolVar(&s.planted, "planted", s.planted, "in place of a campaign, show that three bugs planted in a build are caught")
	flags.DurationVar(&s.silence, "silence", s.silence, "the longest that a connection stalls or stays half open")
	return flags
}

// command returns the one that repeats a round.
func (s settings) command(round int) string {
	text, usual := fmt.Sprintf("go run ./regress/campaign --seed %d --round %d", s.seed, round), defaults()
	usual.seed, usual.round, usual.faults, usual.jobs = s.seed, s.round, s.faults, s.jobs
	plain := usual.flags()
	s.flags().VisitAll(func(f *flag.Flag) {
		if f.DefValue != plain.Lookup(f.Name).DefValue {
			text += fmt.Sprintf(" --%s='%s'", f.Name, f.DefValue)
		}
	})
	return text
}

func main() {
	if err := start(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "campaign:", err)
		os.Exit(1)
	}
}

func start(args []string, out io.Writer) error {
	s := defaults()
	flags := s.flags()
	if _ = flags.Parse(args); flags.NArg() > 0 || min(s.faults, s.perRound, s.jobs, int(s.silence)) < 1 { // Parse exits on an error
		return fmt.Errorf("it takes only flags, and their numbers are above 0; see --help")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.planted {
		return runPlanted(ctx, s, out)
	}
	return run(ctx, s, out)
}
