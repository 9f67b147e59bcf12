package xstreamrig

import (
	"encoding/hex"
	"os"
	"strings"
)

type entry struct{ process, kind, text string }

func (s *Server) journal() (entries []entry) {
	text, err := os.ReadFile(s.path("journal"))
	s.must(err)
	for line := range strings.Lines(string(text)) {
		if line, whole := strings.CutSuffix(line, "\n"); whole {
			var e entry
			e.process, line, _ = strings.Cut(line, " ")
			e.kind, e.text, _ = strings.Cut(line, " ")
			entries = append(entries, e)
		}
	}
	return entries
}

func (s *Server) noted(kind string) (texts []string) {
	for _, e := range s.journal() {
		if e.kind == kind {
			texts = append(texts, e.text)
		}
	}
	return texts
}

func (s *Server) positions(kind string) (list []Position) {
	for _, text := range s.noted(kind) {
		p, err := hex.DecodeString(text)
		s.must(err)
		list = append(list, p)
	}
	return list
}

// Descriptors returns the connect descriptor of every attempt to connect.
func (s *Server) Descriptors() []string { return s.noted("connect") }

// Logons returns every attempt as "TYPE USER/PASSWORD", where type 1 is a log-on by password.
func (s *Server) Logons() []string { return s.noted("logon") }

// Errors returns the numbers of the ORA- errors that clients were given.
func (s *Server) Errors() []string { return s.noted("error") }

// Attaches returns the position of each attach that reached the server. It is empty where the client gave none.
func (s *Server) Attaches() []Position { return s.positions("attach") }

// Detaches counts the clean ones.
func (s *Server) Detaches() int { return len(s.noted("detach")) }

// Watermarks returns the low positions that clients have set, whether or not they reached the server.
func (s *Server) Watermarks() []Position { return s.positions("watermark") }

// Overtaken returns the first attach that lay below a watermark which had been set before, or "". A client attaches
// at its target's position, so this finds a watermark that had passed it, even one that never reached the server.
func (s *Server) Overtaken() string {
	highest := ""
	for _, e := range s.journal() {
		if e.kind == "watermark" {
			highest = max(highest, e.text)
		} else if e.kind == "attach" && e.text < highest {
			return "an attach at " + e.text + " after the watermark " + highest
		}
	}
	return ""
}

// Low returns the server's processed low position, below which no client can attach.
func (s *Server) Low() Position {
	low, err := os.ReadFile(s.path("low"))
	s.must(err)
	return low
}

// SetLow moves the low position to an SCN, as another client or a new server would. No client may be attached.
func (s *Server) SetLow(scn uint64) {
	s.must(os.WriteFile(s.path("low"), s.position(scn, 0, 0, 0), 0o600))
}

// ShowLow puts the low position into DBA_XSTREAM_OUTBOUND_PROGRESS, which otherwise lags behind it.
func (s *Server) ShowLow() {
	if low := s.Low(); len(low) > 0 {
		s.Capture().Acknowledge(low, low.CommitSCN())
	}
}

// Violations returns those since it was last called, which then no longer fail the test.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := s.noted("violation")[s.reported:]
	s.reported += len(fresh)
	return fresh
}

// Leaked counts the handles that the latest client process has not freed. Ask when it has ended by itself.
func (s *Server) Leaked() (handles int) {
	entries := s.journal()
	for _, e := range entries {
		if e.process == entries[len(entries)-1].process {
			handles += map[string]int{"allocate": 1, "free": -1}[e.kind]
		}
	}
	return handles
}
