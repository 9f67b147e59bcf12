package registry

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/registryrig"
)

const secret = "hunter2"

func row(kind string) Schema {
	return Schema{Subject: "a b/c-value", Of: "the values of HR.EMP",
		Text: `{"type":"record","name":"EMP","fields":[{"name":"PAY","type":["null",` + kind + `],"default":null}]}`}
}

func client(t *testing.T, settings broker.Registry, urls ...string) *Client {
	t.Helper()
	settings.URLs = urls
	c, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantID(t *testing.T, c *Client, s Schema, want uint32) {
	t.Helper()
	if id, err := c.ID(t.Context(), s); err != nil || id != want {
		t.Fatalf("got id %d, want %d; %v", id, want, err)
	}
}

func wantError(t *testing.T, c *Client, s Schema, kind change.Kind, facts ...string) {
	t.Helper()
	_, err := c.ID(t.Context(), s)
	if err == nil || change.KindOf(err) != kind || strings.Contains(err.Error(), secret) {
		t.Fatalf("got kind %d, want %d and no secret: %v", change.KindOf(err), kind, err)
	}
	for _, fact := range append(facts, "cure:") {
		if !strings.Contains(err.Error(), fact) {
			t.Errorf("the error does not say %q: %v", fact, err)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestLogins(t *testing.T) {
	registry := registryrig.Start(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if given := r.Header.Get("Authorization"); given != "Bearer "+secret && (user != "scott" || password != secret+"/@") {
			http.Error(w, fmt.Sprintf(`{"error_code":401,"message":"Unauthorized: %s %s"}`, password, given), http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/registry", registry).ServeHTTP(w, r)
	}) + "/registry/"
	within := func(login string) string { return strings.Replace(url, "//", "//"+login+"@", 1) }
	wantID(t, client(t, broker.Registry{User: "scott", Password: secret + "/@"}, url), row(`"int"`), 1)
	wantID(t, client(t, broker.Registry{}, within("scott:"+secret+"%2F%40")), row(`"int"`), 1)
	wantID(t, client(t, broker.Registry{Token: secret}, url), row(`"int"`), 1)
	for _, c := range []*Client{
		client(t, broker.Registry{}, url), client(t, broker.Registry{}, within("scott:"+secret)), client(t, broker.Registry{Token: secret + "3"}, url),
	} {
		wantError(t, c, row(`"int"`), change.Stop, "HTTP 401", "kafka~avro~login")
	}
	for _, settings := range []broker.Registry{
		{URLs: []string{within("scott:" + secret + "/")}}, {URLs: []string{within("scott:12/" + secret)}}, {URLs: []string{url}, Token: secret + "\n"},
	} {
		if _, err := New(settings); change.KindOf(err) != change.Misconfigured || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v", err)
		}
	}
}

func TestHTTPS(t *testing.T) {
	registry := registryrig.Start(t, nil)
	start := func(auth tls.ClientAuthType) *httptest.Server {
		server := httptest.NewUnstartedServer(registry)
		// Before TLS 1.3 the refusal of a client is part of the handshake, so it never races with the request.
		server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: auth, MaxVersion: tls.VersionTLS12}, log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		return server
	}
	open, strict := start(tls.NoClientCert), start(tls.RequireAnyClientCert)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(open.Certificate())
	wantID(t, client(t, broker.Registry{TLS: trust}, open.URL), row(`"int"`), 1)
	wantError(t, client(t, broker.Registry{}, open.URL), row(`"int"`), change.Stop, "certificate", "kafka~avro~ca")
	wantError(t, client(t, broker.Registry{TLS: trust}, strict.URL), row(`"int"`), change.Stop, "client certificate")
	wantError(t, client(t, broker.Registry{}, strings.Replace(registry.URL, "http", "https", 1)), row(`"int"`), change.Stop, "correct the URL")
	wantID(t, client(t, broker.Registry{TLS: &tls.Config{RootCAs: trust.RootCAs, Certificates: open.TLS.Certificates}}, strict.URL), row(`"int"`), 1)
}

func TestTheNextURLIsTried(t *testing.T) {
	var calls atomic.Int32
	busy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		http.Error(w, `{"error_code":50004,"message":"Leader not known."}`, http.StatusInternalServerError)
	})
	cut := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantID(t, client(t, broker.Registry{}, cut, busy, registryrig.Start(t, nil).URL), row(`"int"`), 1)
	if calls.Load() != 1 {
		t.Errorf("the busy server got %d calls", calls.Load())
	}
	wantError(t, client(t, broker.Registry{}, cut, busy), row(`"int"`), change.Passing, cut, busy, "Leader not known")
}

func TestWhatIsNoRegistryStops(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for fact, handler := range map[string]http.HandlerFunc{
		"redirect":                http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP,
		"HTTP 404":                http.NotFound,
		"not a Schema Registry's": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"correct the URL":         func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
	} {
		c := client(t, broker.Registry{Token: secret}, serve(t, handler))
		if wantError(t, c, row(`"int"`), change.Stop, fact); c.Reach(t.Context()) == nil {
			t.Errorf("%s: Reach is content", fact)
		}
	}
}

// Taken for an empty subject, these answers would let a changed scale through.
func TestAnOddAnswerIsNoEmptySubject(t *testing.T) {
	registry := registryrig.Start(t, nil)
	wantID(t, client(t, broker.Registry{}, registry.URL), row(decimal(8, 2)), 1)
	for body, status := range map[string]int{"<html>": 404, `{"error_code":404}`: 404, `{"id":1}`: 200} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				http.Error(w, body, status)
			} else {
				registry.ServeHTTP(w, r)
			}
		})
		wantError(t, client(t, broker.Registry{}, url), row(decimal(10, 4)), change.Stop, "correct the URL")
	}
}

func TestASchemaThatIsTooLarge(t *testing.T) {
	for body, status := range map[string]int{"<html>": 413, `{"error_code":42209,"message":"too large"}`: 422} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) })
		wantError(t, client(t, broker.Registry{}, url), row(`"int"`), change.Stop, "fewer tables")
	}
}
