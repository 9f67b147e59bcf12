package main

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

const inputFailure = "Input_Failure~10ms~12"

// database is the Oracle stand-in.
type database struct {
	*oraclerig.Server
	r *round
	// proxy is the address at which the loader reaches it.
	proxy string
}

func logMinerSource() sourceKind {
	return sourceKind{end: end{name: "logminer", linked: true}, live: true, open: func(r *round) source { return openDatabase(r) }}
}

func openDatabase(r *round) *database {
	server, err := oraclerig.Start(oraclerig.Options{Seed: r.seed, LogRows: 150})
	r.must(err)
	r.t.Cleanup(server.Close)
	server.Create(r.work.Tables...)
	return &database{server, r, r.through(atSource, server.Address())}
}

func (d *database) lines() []string { return append(d.complete(d.ControlLines()), inputFailure) }

func (d *database) complete(lines []string) []string {
	for i, line := range lines {
		lines[i] = strings.Replace(line, d.Address(), d.proxy, 1)
	}
	if !d.r.loads() {
		lines = append(lines, fmt.Sprint("Start~scn~", model.NewClock().SCN))
	}
	return lines
}

func (d *database) feed(share int) { d.Play(d.r.work.shares[share]...) }
