package main

import (
	"strings"
	"time"

	"github.com/redoload/redoload/regress/xstreamrig"
)

// outbound is the stand-in for an XStream server. Its stream uses no socket, so the link carries only the SQL beside it.
type outbound struct {
	*xstreamrig.Server
	database *database
}

func xstreamSource() sourceKind {
	return sourceKind{end: end{name: "xstream", linked: true, restarts: true}, live: true, forgets: true, open: func(r *round) source {
		d := openDatabase(r)
		server := xstreamrig.Start(r.t, xstreamrig.Options{Source: d.Server, Seed: r.seed})
		r.t.Cleanup(func() {
			for _, violation := range server.Violations() {
				// A loader that was overtaken, or has lost its position, cannot know better. The server refuses it.
				if !strings.Contains(violation, "below the low position") {
					r.t.Errorf("the client library was misused: %s", violation)
				}
			}
		})
		return &outbound{server, d}
	}}
}

// lines has fewer tries, which a second loader spends in vain.
func (o *outbound) lines() []string {
	return append(o.database.complete(o.ControlLines()), "Input_Failure~10ms~6")
}

func (o *outbound) feed(share int) {
	o.ShowLow()
	o.Play(o.database.r.work.shares[share]...)
}

func (o *outbound) crash() {
	o.GoAway()
	o.database.r.links[atSource].sever(breakage{})
}

func (o *outbound) comeBack() {
	time.Sleep(100 * time.Millisecond)
	o.ComeBack()
	o.CatchUp()
}
