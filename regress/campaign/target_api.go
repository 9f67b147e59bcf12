package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/redoload/redoload/regress/expect"
)

// service keeps every request that arrives whole.
type service struct {
	r        *round
	address  string
	mu       sync.Mutex
	requests []request
	// connections numbers them by their address, as they are opened, and newest is the last of them to bring a request.
	connections    map[string]int
	opened, newest int
}

type request struct {
	body []byte
	// late says that the loader had given it up, and moved on to another connection.
	late bool
}

// answered is a service as a target.
type answered struct {
	*messages
	service *service
}

func apiTarget() targetKind {
	return targetKind{end: end{name: "api", linked: true}, open: func(r *round) target {
		s := &service{r: r, connections: map[string]int{}}
		server := httptest.NewUnstartedServer(s)
		server.Config.ConnState = s.number
		server.Start()
		r.t.Cleanup(server.Close)
		s.address = r.through(atTarget, server.Listener.Addr().String())
		return answered{&messages{r: r, holder: s, repeats: withTheSameID}, s}
	}}
}

func (a answered) check() error {
	return cmp.Or(a.messages.check(), repeatsOneCheckpoint(a.service.received(false), a.r.wanted(), a.r.restarts))
}

// repeatsOneCheckpoint lets a stream go back further than that only once for each lost position.
func repeatsOneCheckpoint(stream, want []expect.Message, restarts int) error {
	transactions := map[string]int{}
	for _, m := range want {
		if transactions[m.XID] == 0 {
			transactions[m.XID] = len(transactions) + 1
		}
	}
	furthest := 0
	for n, m := range stream {
		if at, wanted := transactions[m.XID]; wanted && furthest-at < checkpoint {
			furthest = max(furthest, at)
		} else if wanted {
			if furthest, restarts = at, restarts-1; restarts < 0 {
				return fmt.Errorf("message %d is repeated from before the last checkpoint: %+v", n+1, m)
			}
		}
	}
	return nil
}

func (s *service) number(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if state == http.StateNew {
		s.opened++
		s.connections[conn.RemoteAddr().String()] = s.opened
	}
}

func (s *service) ServeHTTP(w http.ResponseWriter, call *http.Request) {
	body, err := io.ReadAll(call.Body)
	if err != nil {
		w.WriteHeader(http.StatusRequestTimeout)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	connection := s.connections[call.RemoteAddr]
	s.requests, s.newest = append(s.requests, request{body, connection < s.newest}), max(s.newest, connection)
}

// lines has several requests in a checkpoint, and less patience than a stall may need.
func (s *service) lines() []string {
	return []string{"output~api~synch~http://" + s.address + "~record~JSON", "api~request~3KiB", "api~timeout~400ms"}
}

func (s *service) streams() [][]expect.Message { return [][]expect.Message{s.received(true)} }

func (s *service) received(withLate bool) (all []expect.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.requests {
		if each.late && !withLate {
			continue
		}
		var texts []json.RawMessage
		s.r.must(json.Unmarshal(each.body, &texts))
		for _, text := range texts {
			all = append(all, s.r.parse(text))
		}
	}
	return all
}
