package registry

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/trust"
)

const (
	mediaType = "application/vnd.schemaregistry.v1+json"
	// largestAnswer is far above what a registry can store as one schema.
	largestAnswer  = 64 << 20
	schemaTooLarge = 42209
)

// server is one URL of the registry, with its login taken out.
type server struct {
	base           string
	user, password string
}

func newServer(address, user, password string) (server, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || strings.ContainsAny(address, "?#") ||
		strings.Contains(parsed.EscapedPath(), "@") {
		// The URL may hold a password, so it is not shown.
		return server{}, change.Errorf(change.Misconfigured, "a URL of the Schema Registry is not of the form https://HOST:PORT/PATH").
			WithCure("correct it; in a password within a URL, write / ? # and %% as %%2F %%3F %%23 and %%25")
	}
	if parsed.User != nil && user == "" {
		user = parsed.User.Username()
		password, _ = parsed.User.Password()
	}
	parsed.User = nil
	return server{strings.TrimRight(parsed.String(), "/"), user, password}, nil
}

// refusal is an answer that is not a success.
type refusal struct {
	status int
	// code is the registry's own, which starts with the status. A proxy gives none.
	code   int
	reason string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", r.status, http.StatusText(r.status), r.reason), ": ")
}

func refused(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

// missing reports whether the registry itself says that it has no such thing.
// Any other 404 says nothing of what it holds.
func missing(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code/100 == http.StatusNotFound
}

// call tries each server in turn, from the one that answered last. Every call can be repeated.
func (c *Client) call(ctx context.Context, what, path, schema string, answer any) error {
	var faults []string
	for range c.servers {
		server := c.servers[c.current]
		err := c.ask(ctx, server, path, schema, answer)
		if err == nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if cureOf(err) != "" {
			return c.stop(what, err)
		}
		faults, c.current = append(faults, server.base+": "+err.Error()), (c.current+1)%len(c.servers)
	}
	return change.Errorf(change.Passing, "%s in Schema Registry %s", what, strings.Join(faults, "; ")).
		WithCure("check that the registry runs, and that kafka~avro~SchemaRegistry names it")
}

func (c *Client) stop(what string, err error) error {
	return change.Stopf("%s in Schema Registry %s: %w", what, c.servers[c.current].base, err).WithCure("%s", cureOf(err))
}

// errForeign is a success that no registry would give.
type errForeign struct{}

func (errForeign) Error() string { return "the answer is not a Schema Registry's" }

// cureOf returns "" for a fault that may pass.
func cureOf(err error) string {
	const address = "correct the URL in kafka~avro~SchemaRegistry"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "name its authority's PEM file with kafka~avro~ca~PATH, and use a host name that its certificate holds"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return "give a client certificate that it trusts, with schema.registry.ssl.keystore.location in java~properties"
	}
	if errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errForeign{}) {
		return address
	}
	r, ok := errors.AsType[*refusal](err)
	switch {
	case !ok || slices.Contains([]int{408, 429, 500, 502, 503, 504}, r.status):
		return ""
	case r.status == http.StatusUnauthorized:
		return "give a login that it knows, with kafka~avro~login~USER~PASSWORD or kafka~avro~token~TOKEN"
	case r.status == http.StatusRequestEntityTooLarge || r.code == schemaTooLarge:
		return "raise the registry's limit on a schema's size; or give the topic fewer tables or columns"
	case r.status == http.StatusForbidden || r.status == http.StatusUnprocessableEntity:
		return "let this login read and write the subjects that start with the topic's name; " +
			"or add kafka~avro~register~no, and have the schemas registered that the next run prints"
	case r.status/100 == 3:
		return address + "; a redirect is not followed, since the login would go with it"
	}
	return address
}

// ask posts a schema, or without one gets the path.
func (c *Client) ask(ctx context.Context, to server, path, schema string, answer any) error {
	method, body := http.MethodGet, []byte(nil)
	if schema != "" {
		method = http.MethodPost
		body, _ = json.Marshal(map[string]string{"schema": schema}) // strings cannot fail
	}
	request, err := http.NewRequestWithContext(ctx, method, to.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", mediaType+", application/json")
	request.Header.Set("Content-Type", mediaType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	} else if to.user != "" {
		request.SetBasicAuth(to.user, to.password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the wrapper only repeats the URL
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, largestAnswer+1)); err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		_, credentials, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		return newRefusal(response.StatusCode, body, credentials, to.password)
	}
	if len(body) > largestAnswer {
		return fmt.Errorf("%w: it is larger than the limit of %d MiB", errForeign{}, largestAnswer>>20)
	}
	if json.Unmarshal(body, answer) != nil {
		return errForeign{}
	}
	return nil
}

// newRefusal keeps a registry's message, without any secret that it repeats. A proxy's page gives none.
func newRefusal(status int, body []byte, secrets ...string) *refusal {
	var problem struct {
		Code    int `json:"error_code"`
		Message string
	}
	_ = json.Unmarshal(body, &problem)
	return &refusal{status, problem.Code, brief(trust.Hide(problem.Message, secrets...))}
}

// brief cuts a reason short. Confluent's ends with the whole earlier schema.
func brief(reason string) string {
	const longest = 1000
	if reason, _, _ = strings.Cut(strings.Join(strings.Fields(reason), " "), ", {oldSchema:"); len(reason) > longest {
		return strings.ToValidUTF8(reason[:longest], "") + "..."
	}
	return reason
}
