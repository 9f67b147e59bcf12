package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/trust"
)

// service posts each batch to a URL.
type service struct {
	body
	name    string
	timeout time.Duration
	client  *http.Client
	// model has the URL and the headers of every request.
	model *http.Request
}

// serviceName leaves out the login and the query, which may hold a token.
func serviceName(settings grammar.API) string {
	address, _ := url.Parse(settings.URL) // the plan has a sound one
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

func newService(plan *grammar.Plan) (*service, error) {
	output := plan.Output
	security, err := tlsConfig(output.API)
	if err != nil {
		return nil, err
	}
	model, err := http.NewRequest(http.MethodPost, output.API.URL, nil)
	if err != nil {
		return nil, change.Errorf(change.Misconfigured, "%s: the URL cannot be used", output.At)
	}
	model.Header.Set("User-Agent", "redoload")
	model.Header.Set("Content-Type", "application/json")
	if output.Messages.Format == grammar.XML {
		model.Header.Set("Content-Type", "application/xml; charset=utf-8")
	}
	if login := model.URL.User; login != nil {
		password, _ := login.Password()
		model.SetBasicAuth(login.Username(), password)
	}
	if model.URL.User = nil; output.Login != (grammar.Login{}) {
		model.SetBasicAuth(output.Login.User, output.Login.Password)
	}
	for _, header := range output.API.Headers {
		model.Header.Set(header.Name, header.Value)
	}
	model.Host = cmp.Or(model.Header.Get("Host"), model.Host)
	return &service{
		body: body{dir: plan.State}, name: serviceName(output.API), timeout: output.API.Timeout, model: model,
		client: &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: security, IdleConnTimeout: time.Minute},
			// A redirect may turn the POST into a GET, whose 200 would pass for a receipt.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

func tlsConfig(settings grammar.API) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if settings.CA != "" {
		var err error
		if config.RootCAs, err = trust.Authorities(settings.CA); err != nil {
			return nil, change.Errorf(change.Misconfigured, "api~ca: %w", err).WithCure("name a PEM file, with BEGIN CERTIFICATE lines")
		}
	}
	if settings.Certificate != "" {
		own, err := tls.LoadX509KeyPair(settings.Certificate, cmp.Or(settings.Key, settings.Certificate))
		if err != nil {
			return nil, change.Errorf(change.Misconfigured, "api~certificate: %w", err).
				WithCure("name PEM files with the certificate and its key, which must not be encrypted")
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

// probe sends a HEAD request. A service need not know that method, so only a refused login counts against it.
func (s *service) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, errSilent)
	defer cancel()
	request := s.model.Clone(ctx)
	request.Method = http.MethodHead
	answer, err := s.client.Do(request)
	if err != nil {
		return s.unreachable("connect to", cmp.Or(context.Cause(ctx), err))
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusUnauthorized {
		return s.refused("a trial request", answer, nil)
	}
	return nil
}

var errSilent = errors.New("no answer in time")

func (s *service) finish(ctx context.Context, b *batch) error {
	defer func() { _ = s.body.drop() }() // a file without a name has nothing to lose
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(s.timeout, func() { cancel(errSilent) })
	defer silence.Stop()

	request, content, size := s.model.Clone(ctx), s.content(), s.size
	var sent atomic.Int64
	request.Header.Set("Idempotency-Key", `"`+b.key()+`"`)
	request.ContentLength = size
	request.GetBody = func() (io.ReadCloser, error) {
		sent.Store(0)
		return io.NopCloser(watched{io.NewSectionReader(content, 0, size), func(n int) {
			sent.Add(int64(n))
			silence.Reset(s.timeout)
		}}), nil
	}
	request.Body, _ = request.GetBody()
	answer, err := s.client.Do(request)
	if err != nil {
		return s.unreachable("post "+b.String()+" to", cmp.Or(context.Cause(ctx), err))
	}
	defer answer.Body.Close()
	const longestReason = 64 << 10
	text, _ := io.ReadAll(io.LimitReader(answer.Body, longestReason)) // the status is the answer
	switch {
	case !isReceipt(answer.StatusCode):
		return s.refused(b.String(), answer, text)
	case sent.Load() < size:
		return change.Stopf("%s answered %d to %s before it had read them", s.name, answer.StatusCode, b).
			WithCure("make it read and store the whole request before it answers")
	}
	return nil
}

func (s *service) drop() error {
	s.client.CloseIdleConnections()
	return s.body.drop()
}

// watched tells of each read.
type watched struct {
	io.Reader
	tell func(n int)
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.tell(n)
	return n, err
}
