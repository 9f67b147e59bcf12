package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/redoload/redoload/regress/expect"
)

// service keeps every request that arrives whole.
type service struct {
	r       *round
	address string
	mu      sync.Mutex
	bodies  [][]byte
}

func apiTarget() targetKind {
	return targetKind{end: end{name: "api", linked: true}, open: func(r *round) target {
		s := &service{r: r}
		server := httptest.NewServer(s)
		r.t.Cleanup(server.Close)
		s.address = r.through(atTarget, server.Listener.Addr().String())
		return &messages{r: r, holder: s, repeats: withTheSameID}
	}}
}

func (s *service) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		w.WriteHeader(http.StatusRequestTimeout)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies = append(s.bodies, body)
}

// lines has several requests in a checkpoint, and less patience than a stall may need.
func (s *service) lines() []string {
	return []string{"output~api~synch~http://" + s.address + "~record~JSON", "api~request~3KiB", "api~timeout~400ms"}
}

func (s *service) streams() [][]expect.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []expect.Message
	for _, body := range s.bodies {
		var texts []json.RawMessage
		s.r.must(json.Unmarshal(body, &texts))
		for _, text := range texts {
			all = append(all, s.r.parse(text))
		}
	}
	return [][]expect.Message{all}
}
