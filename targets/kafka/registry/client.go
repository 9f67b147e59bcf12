// Package registry gets ids for Avro schemas from a Schema Registry with
// Confluent's REST API, and refuses changes that a consumer would misread.
package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

// Client talks to one registry. It is not safe for concurrent use.
type Client struct {
	servers    []server
	current    int
	token      string
	lookupOnly bool
	http       *http.Client
	// ids belong to one registry, so they are kept only for a run.
	ids map[Schema]uint32
}

// New returns a Client without connecting.
func New(settings broker.Registry) (*Client, error) {
	if strings.ContainsFunc(settings.Token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, change.Errorf(change.Misconfigured, "the Schema Registry's token holds a line break or another control character").
			WithCure("give kafka~avro~token the token alone")
	}
	c := &Client{token: settings.Token, lookupOnly: settings.LookupOnly, ids: map[Schema]uint32{}, http: &http.Client{
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: settings.TLS, IdleConnTimeout: 5 * time.Second},
	}}
	for _, address := range settings.URLs {
		server, err := newServer(address, settings.User, settings.Password)
		if err != nil {
			return nil, err
		}
		c.servers = append(c.servers, server)
	}
	return c, nil
}

// Rights names what the login needs on a subject.
func (c *Client) Rights() string {
	if c.lookupOnly {
		return "Read"
	}
	return "Read, and Write, which only a run can test"
}

// Reach checks that the URL is a registry's and that it takes the login.
func (c *Client) Reach(ctx context.Context) error {
	var subjects []string
	return c.call(ctx, "list the subjects", "/subjects", "", &subjects)
}

// Lacks reports whether the registry says that it has no schema with an id.
func (c *Client) Lacks(ctx context.Context, id uint32) (bool, error) {
	for _, given := range c.ids {
		if given == id { // one of its servers may not have heard of a new schema yet
			return false, nil
		}
	}
	err := c.call(ctx, fmt.Sprint("read schema ", id), fmt.Sprint("/schemas/ids/", id), "", &version{})
	if missing(err) || refused(err, http.StatusForbidden) { // the login may have lost the subject of a former table
		return missing(err), nil
	}
	return false, err
}

// version is a schema that a subject holds. Its ID is nil where there is none.
type version struct {
	ID     *uint32
	Schema string
}

func (c *Client) version(ctx context.Context, what, path, schema string) (v version, err error) {
	if err = c.call(ctx, what, path, schema, &v); err == nil && (v.ID == nil || schema == "" && v.Schema == "") {
		return v, c.stop(what, errForeign{})
	}
	return v, err
}

func unlessMissing(v version, err error) (version, error) {
	if missing(err) {
		return version{}, nil
	}
	return v, err
}

func (s Schema) path() string { return "/subjects/" + url.PathEscape(s.Subject) }

func (c *Client) latest(ctx context.Context, s Schema) (version, error) {
	return unlessMissing(c.version(ctx, "read subject "+s.Subject, s.path()+"/versions/latest", ""))
}

func (c *Client) lookUp(ctx context.Context, s Schema) (version, error) {
	return unlessMissing(c.version(ctx, "look up a schema of subject "+s.Subject, s.path(), s.Text))
}

func (c *Client) register(ctx context.Context, s Schema) (version, error) {
	return c.version(ctx, "register a schema for subject "+s.Subject, s.path()+"/versions", s.Text)
}

// try returns the registry's reason against a schema, or "". It registers nothing.
func (c *Client) try(ctx context.Context, s Schema) (string, error) {
	var verdict struct {
		Compatible bool `json:"is_compatible"`
		Messages   []string
	}
	err := c.call(ctx, "try a schema for subject "+s.Subject, "/compatibility"+s.path()+"/versions/latest?verbose=true", s.Text, &verdict)
	if err != nil || verdict.Compatible {
		return "", err
	}
	return brief(strings.Join(append([]string{"it is incompatible"}, verdict.Messages...), ", ")), nil
}

// unchecked reports whether the subject itself, and not the whole registry, is set to NONE.
func (c *Client) unchecked(ctx context.Context, s Schema) (bool, error) {
	var config struct{ CompatibilityLevel string }
	err := c.call(ctx, "read the settings of subject "+s.Subject, "/config/"+url.PathEscape(s.Subject), "", &config)
	if refused(err, http.StatusNotFound) {
		return false, nil
	}
	return config.CompatibilityLevel == "NONE", err
}
