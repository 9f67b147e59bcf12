package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/diskrig"
)

func TestShortCampaign(t *testing.T) {
	diskrig.New(t, filepath.Join(t.TempDir(), "probe")) // which skips where there can be none
	s := defaults()
	s.faults, s.perRound, s.fakeKafka = 30, 5, true
	var out strings.Builder
	err := run(t.Context(), s, &out)
	if t.Log(out.String()); err != nil {
		t.Fatal(err)
	}
}

func TestAThousandFaultsVisitEveryPairAndFault(t *testing.T) {
	s := defaults()
	pairs, err := s.pairs()
	if err != nil {
		t.Fatal(err)
	}
	visited, planned := map[string]bool{}, map[string]bool{}
	for number := range s.faults / s.perRound {
		p := s.plan(number, pairs)
		visited[p.String()] = true
		for _, f := range p.faults {
			planned[f.name] = true
		}
	}
	if len(visited) != len(sources())*len(targets()) || len(planned) != len(faults()) {
		t.Errorf("%d pairs and %d kinds of fault", len(visited), len(planned))
	}
}

func TestAFailureNamesTheFlagsThatShapeItsRound(t *testing.T) {
	s := defaults()
	s.seed, s.faults, s.jobs, s.pair, s.fakeKafka = 7, 50, 1, "*:file", true
	if got, want := s.command(3), "go run ./regress/campaign --seed 7 --round 3 --fake-kafka='true' --pair='*:file'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
