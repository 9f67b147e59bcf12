package limits

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/registryrig"
)

func targetLimits() []limit {
	return []limit{
		{row: "An answer of the Schema Registry", constant: "targets/kafka/registry/http.go largestAnswer", large: both,
			exit: 1, says: []string{"larger than the limit of 64 MiB", "cure:"}, write: largeAnswer},
	}
}

// largeAnswer puts blanks after each of the registry's answers.
func largeAnswer(s *site, size int) {
	if s.servers == nil {
		var padded atomic.Int64
		registry := registryrig.Start(s.t, nil)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			answer := httptest.NewRecorder()
			registry.ServeHTTP(answer, request)
			w.WriteHeader(answer.Code)
			// The loader may hang up.
			_, _ = w.Write(append(answer.Body.Bytes(), bytes.Repeat([]byte{' '}, max(int(padded.Load())-answer.Body.Len(), 0))...))
		}))
		s.t.Cleanup(server.Close)
		s.servers = []string{"kafka~connect~" + kafkarig.Fake(s.t), "kafka~avro~SchemaRegistry~" + server.URL}
		s.padding = func(size int) { padded.Store(int64(size)) }
	}
	s.padding(size)
	s.plain(size)
	s.Write("load.ini", append(s.servers, fromRows, "Primary Key~SHOP.PART~ID", "output~kafka~synch~connect~record~Avro")...)
}

func TestAServiceMayAnswerWithoutEnd(t *testing.T) {
	for status, exit := range map[int]int{http.StatusOK: 0, http.StatusBadRequest: 1} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			_, err := io.Copy(io.Discard, request.Body)
			w.WriteHeader(status)
			for text := bytes.Repeat([]byte("and so on "), 1000); err == nil; {
				_, err = w.Write(text)
			}
		}))
		t.Cleanup(server.Close)
		s := newSite(t)
		s.plain(1)
		s.Write("load.ini", fromRows, "output~api~synch~"+server.URL+"~record~JSON")
		s.run().Want(t, exit)
		if delivered := s.position() == secondCommit; delivered != (exit == 0) {
			t.Errorf("after the status %d the position is at SCN %d", status, s.position())
		}
	}
}
