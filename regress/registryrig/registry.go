// Package registryrig is a stand-in for a Schema Registry, after Confluent's REST API. It parses
// each schema and checks BACKWARD compatibility, and lets Apache Avro confirm its verdicts.
package registryrig

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/avro"

	"github.com/redoload/redoload/regress/avrocheck"
)

const mediaType = "application/vnd.schemaregistry.v1+json"

// Registry is an http.Handler, so a test can put TLS, a login or faults in front of it.
type Registry struct {
	// URL serves it by plain HTTP, with no login.
	URL string

	mux   http.ServeMux
	mutex sync.Mutex
	// schemas holds id 1 first, and subjects the ids of each one's versions.
	schemas  []string
	subjects map[string][]int
	levels   map[string]string
	verdicts []verdict
}

type verdict struct {
	reader, writer string
	compatible     bool
}

type problem struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

type request struct{ subject, id, schema, level string }

// Start starts an empty registry, which ends with the test. Unless java is nil,
// it must then agree with each verdict that the registry gave.
func Start(t testing.TB, java *avrocheck.Java) *Registry {
	r := &Registry{subjects: map[string][]int{}, levels: map[string]string{}}
	for pattern, handler := range map[string]func(request) any{
		"GET /subjects": func(request) any { return r.names() },
		"GET /subjects/{subject}/versions/latest":                r.latest,
		"POST /subjects/{subject}":                               r.lookUp,
		"POST /subjects/{subject}/versions":                      r.register,
		"POST /compatibility/subjects/{subject}/versions/latest": r.try,
		"GET /schemas/ids/{id}":                                  r.byID,
		"GET /config/{subject}":                                  r.config,
		"PUT /config/{subject}":                                  r.configure,
		"/":                                                      func(request) any { return problem{404, "HTTP 404 Not Found"} },
	} {
		r.mux.HandleFunc(pattern, func(w http.ResponseWriter, in *http.Request) { reply(w, r.serve(in, handler)) })
	}
	server := httptest.NewServer(r)
	r.URL = server.URL
	t.Cleanup(func() {
		server.Close()
		for _, v := range r.verdicts {
			if java != nil && java.CanRead(t, v.reader, v.writer) != v.compatible {
				t.Errorf("Apache Avro does not agree that it is %v that\n%s\ncan read\n%s", v.compatible, v.reader, v.writer)
			}
		}
	})
	return r
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, in *http.Request) { r.mux.ServeHTTP(w, in) }

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", mediaType)
	if p, failed := answer.(problem); failed {
		status, _ := strconv.Atoi(strconv.Itoa(p.Code)[:3])
		w.WriteHeader(status)
	}
	_ = json.NewEncoder(w).Encode(answer) // the client has gone
}

func (r *Registry) serve(in *http.Request, handler func(request) any) any {
	var body struct{ Schema, Compatibility string }
	if in.Method != http.MethodGet {
		if kind := in.Header.Get("Content-Type"); kind != mediaType && kind != "application/json" {
			return problem{415, "HTTP 415 Unsupported Media Type"}
		}
		if err := json.NewDecoder(in.Body).Decode(&body); err != nil {
			return problem{400, err.Error()}
		}
	}
	if in.Method == http.MethodPost {
		if _, err := avro.Parse(body.Schema); err != nil {
			return problem{42201, "Invalid schema, details: " + err.Error()}
		}
		// A real registry does not give back the text that it was given either.
		var tree any
		_ = json.Unmarshal([]byte(body.Schema), &tree)
		text, _ := json.Marshal(tree)
		body.Schema = string(text)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return handler(request{in.PathValue("subject"), in.PathValue("id"), body.Schema, body.Compatibility})
}

func noSubject(q request) problem { return problem{40401, "Subject '" + q.subject + "' not found."} }

func (r *Registry) version(q request, i int) any {
	id := r.subjects[q.subject][i]
	return map[string]any{"subject": q.subject, "version": i + 1, "id": id, "schema": r.schemas[id-1]}
}

func (r *Registry) latest(q request) any {
	if r.subjects[q.subject] == nil {
		return noSubject(q)
	}
	return r.version(q, len(r.subjects[q.subject])-1)
}

func (r *Registry) lookUp(q request) any {
	if r.subjects[q.subject] == nil {
		return noSubject(q)
	}
	if i := slices.Index(r.subjects[q.subject], slices.Index(r.schemas, q.schema)+1); i >= 0 {
		return r.version(q, i)
	}
	return problem{40403, "Schema not found"}
}

func (r *Registry) register(q request) any {
	id := slices.Index(r.schemas, q.schema) + 1
	if slices.Contains(r.subjects[q.subject], id) {
		return map[string]int{"id": id}
	}
	if reasons := r.check(q); reasons != nil {
		return problem{40901, fmt.Sprintf("Schema being registered is incompatible with an earlier schema for subject %q, details: [%s]",
			q.subject, strings.Join(reasons, ", "))}
	}
	if id == 0 {
		r.schemas = append(r.schemas, q.schema)
		id = len(r.schemas)
	}
	r.subjects[q.subject] = append(r.subjects[q.subject], id)
	return map[string]int{"id": id}
}

func (r *Registry) try(q request) any {
	reasons := r.check(q)
	return map[string]any{"is_compatible": reasons == nil, "messages": append([]string{}, reasons...)}
}

func (r *Registry) check(q request) []string {
	ids := r.subjects[q.subject]
	if ids == nil || r.levels[q.subject] == "NONE" {
		return nil
	}
	old := r.schemas[ids[len(ids)-1]-1]
	reasons := incompatibilities(avro.MustParse(q.schema).Root().ExpandReferences(), avro.MustParse(old).Root().ExpandReferences(), "")
	if r.verdicts = append(r.verdicts, verdict{q.schema, old, reasons == nil}); reasons == nil {
		return nil
	}
	return append(reasons, fmt.Sprintf("{oldSchemaVersion: %d}", len(ids)), "{oldSchema: '"+old+"'}", "{compatibility: 'BACKWARD'}")
}

func (r *Registry) byID(q request) any {
	if id, _ := strconv.Atoi(q.id); id >= 1 && id <= len(r.schemas) {
		return map[string]string{"schema": r.schemas[id-1]}
	}
	return problem{40403, "Schema " + q.id + " not found"}
}

func (r *Registry) config(q request) any {
	if r.levels[q.subject] == "" {
		return problem{40408, "Subject '" + q.subject + "' does not have subject-level compatibility configured"}
	}
	return map[string]string{"compatibilityLevel": r.levels[q.subject]}
}

func (r *Registry) configure(q request) any {
	if q.level != "NONE" && q.level != "BACKWARD" {
		return problem{42203, "Invalid compatibility level. The stand-in knows NONE and BACKWARD"}
	}
	r.levels[q.subject] = q.level
	return map[string]string{"compatibility": q.level}
}

func (r *Registry) names() []string {
	return append([]string{}, slices.Sorted(maps.Keys(r.subjects))...)
}

// Subjects returns the schemas of each subject, oldest first.
func (r *Registry) Subjects() map[string][]string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	all := map[string][]string{}
	for subject, ids := range r.subjects {
		for _, id := range ids {
			all[subject] = append(all[subject], r.schemas[id-1])
		}
	}
	return all
}

// SetLevel sets a subject's compatibility to NONE or BACKWARD.
func (r *Registry) SetLevel(subject, level string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.levels[subject] = level
}

// Open takes a message in Confluent's wire format apart. Its schema must be one of the subject's.
func (r *Registry) Open(t testing.TB, subject string, message []byte) (schema string, datum []byte) {
	t.Helper()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(message) < 5 || message[0] != 0 || !slices.Contains(r.subjects[subject], int(binary.BigEndian.Uint32(message[1:]))) {
		t.Fatalf("%.8x does not start with a zero and an id of subject %s, which has %v", message, subject, r.subjects[subject])
	}
	return r.schemas[binary.BigEndian.Uint32(message[1:])-1], message[5:]
}
