package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	"github.com/redoload/redoload/regress/kafkarig"
)

// link is toxiproxy between the loader and a server. Its own toxics go by bytes and time; ours strikes at a step.
type link struct {
	*toxiproxy.Proxy
	at    place
	steps *steps
	// toKafka has the broker's answers name the proxy.
	toKafka bool
	// connections stands for those that are open, and closed ends with the round.
	connections atomic.Pointer[connections]
	closed      chan struct{}
	// stalledUntil is in Unix nanoseconds.
	stalledUntil atomic.Int64
}

// connections are broken together.
type connections struct {
	broken chan struct{}
	how    breakage
}

// breakage says how connections end.
type breakage struct {
	// linger is, for each direction, how long its receiver hears nothing, not even of the end.
	linger [stream.NumDirections]time.Duration
	// delivered is the share of a message on its way that still arrives, after that.
	delivered float64
}

// through returns the address at which the loader reaches the server of an end.
func (r *round) through(at place, server string) string {
	l := &link{at: at, steps: &r.steps, toKafka: r.end(at).server == kafka, closed: make(chan struct{})}
	l.connections.Store(&connections{broken: make(chan struct{})})
	l.Proxy = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), at.String(), "127.0.0.1:0", server)
	toxics.Register("tap", new(tap))
	for _, direction := range []stream.Direction{stream.Upstream, stream.Downstream} {
		added, err := l.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "tap", "stream": %q}`, direction)))
		r.must(err)
		*added.Toxic.(*tap) = tap{l, direction}
	}
	r.must(l.Start())
	r.t.Cleanup(func() {
		close(l.closed)
		l.Stop()
	})
	r.links[at] = l
	return l.Listen
}

// sever breaks the connections that are open. New ones work.
func (l *link) sever(how breakage) {
	old := l.connections.Swap(&connections{broken: make(chan struct{})})
	old.how = how
	close(old.broken)
}

// stall holds up all messages, also those of new connections.
func (l *link) stall(silence time.Duration) { l.stalledUntil.Store(time.Now().Add(silence).UnixNano()) }

// tap is the toxic for one direction.
type tap struct {
	link      *link
	direction stream.Direction
}

// Pipe serves one connection.
func (t *tap) Pipe(stub *toxics.ToxicStub) {
	own := t.link.connections.Load()
	var held *stream.StreamChunk
	for open := true; open && !own.areBroken(); {
		select {
		case <-own.broken:
		case held, open = <-stub.Input:
			if open {
				t.link.steps.take(t.link.at, fmt.Sprintf("%d bytes %s, at the %s: %.60q", len(held.Data), t.direction, t.link.at, held.Data))
			}
			time.Sleep(time.Until(time.Unix(0, t.link.stalledUntil.Load())))
			if open && !own.areBroken() {
				t.pass(stub, held)
				held = nil
			}
		}
	}
	if own.areBroken() {
		if time.Sleep(own.how.linger[t.direction]); held != nil {
			held.Data = held.Data[:int(own.how.delivered*float64(len(held.Data)))]
			t.pass(stub, held)
		}
	}
	stub.Close()
	for range stub.Input {
		continue // or the sender would wait for ever
	}
}

func (t *tap) pass(stub *toxics.ToxicStub, chunk *stream.StreamChunk) {
	if t.link.toKafka && t.direction == stream.Downstream {
		chunk.Data = kafkarig.Readdress(chunk.Data, t.link.Upstream, t.link.Listen)
	}
	select {
	case stub.Output <- chunk:
	case <-t.link.closed:
	}
}

func (c *connections) areBroken() bool {
	select {
	case <-c.broken:
		return true
	default:
		return false
	}
}
