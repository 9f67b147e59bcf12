package main

import "math/rand/v2"

// restart ends a server as a crash would, and starts it again while the loader waits.
func restart(at place) faultKind {
	fits := func(p pair) bool { return p.end(at).restarts }
	return faultKind{"restart-" + at.String(), 1, fits, func(r *round, dice *rand.Rand) bool {
		server, _ := r.target.(restarter)
		places := atTarget
		if at == atSource {
			// A stream that uses no socket has no steps of its own.
			server, places = r.source.(restarter), atSource|atTarget|atDisk
		}
		p, hit := r.strikeAt(places, dice, func(*process) { server.crash() })
		if hit {
			server.comeBack()
		}
		p.want(done, later)
		return hit
	}}
}
