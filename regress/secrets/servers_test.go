package secrets

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/registryrig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/tdsrig"
)

// fate is what becomes of a connection.
type fate string

const (
	accepted  fate = "accepted"
	refused   fate = "refused"
	closed    fate = "closed port"
	malformed fate = "malformed address"
)

// exits returns the codes that show that the fate was met.
func (f fate) exits() []int {
	return map[fate][]int{accepted: {0}, refused: {1, 2}, closed: {75}, malformed: {2}}[f]
}

// trial is a site whose servers deal one fate. They keep their files in its folder, so that those are searched too.
type trial struct {
	*site
	fate fate
}

// reach starts a server only if it is to be reached.
func (r trial) reach(start func() string) string {
	switch r.fate {
	case closed:
		return r.closedPort()
	case malformed:
		return r.closedPort() + "x"
	default:
		return start()
	}
}

// password is the right one of a server, unless that is to refuse.
func (r trial) password(right string) string {
	if r.fate == accepted {
		return right
	}
	return marker + "!"
}

func (r trial) folder(name string) string {
	r.Must(os.Mkdir(r.Path(name), 0o700))
	return r.Path(name)
}

// source is the Oracle stand-in with two rows.
func (r trial) source() *oraclerig.Server {
	result, err := script.Events(parts)
	r.Must(err)
	server, err := oraclerig.Start(oraclerig.Options{Password: marker})
	r.Must(err)
	r.t.Cleanup(server.Close)
	server.Create(result.Tables...)
	server.Play(result.Events[0]...)
	return server
}

func (r trial) oracleTarget() string {
	return r.reach(func() string {
		server, err := oracletarget.Start(r.folder("oracle"), tns.Options{})
		r.Must(err)
		r.t.Cleanup(func() { _ = server.Close() })
		return server.Address()
	})
}

func (r trial) sqlServer() string {
	return r.reach(func() string {
		server, err := tdsrig.Start(r.folder("sqlserver"), nil)
		r.Must(err)
		r.t.Cleanup(func() { _ = server.Close() })
		return server.Addr()
	})
}

// database returns HOST:PORT/NAME of a real server on which the user has the marker for a password.
// Starting one is dear, and what is stored there is the same as in the stand-ins.
func (r trial) database(start func() *dbrig.Server, setPassword string) string {
	name := "shop"
	address := r.reach(func() string {
		if require.Size(0, 1) == 0 {
			r.t.Skip("a real server is started only at full size")
		}
		server := start()
		db := server.NewDatabase(r.t)
		_, err := db.DB.ExecContext(r.t.Context(), setPassword)
		r.Must(err)
		r.t.Cleanup(func() {
			if r.fate == accepted {
				rows, err := expect.Query(context.WithoutCancel(r.t.Context()), db.DB, "SELECT * FROM redoload_highwater")
				r.Must(err)
				r.search("the high-water table", fmt.Appendf(nil, "%s", rows))
			}
		})
		name = db.Name
		return server.Address
	})
	return address + "/" + name
}

// broker takes the SASL user loader. Its refusal repeats the password, and all that it is sent is searched.
func (r trial) broker(options ...kfake.Opt) string {
	return r.reach(func() string {
		fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.DefaultNumPartitions(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "loader", marker))...)
		r.Must(err)
		r.t.Cleanup(fake.Close)
		fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
			fake.KeepControl()
			if request.Key() != kmsg.SASLAuthenticate.Int16() {
				r.search("a request to the broker", request.AppendTo(nil))
			} else if r.fate == refused {
				answer := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
				answer.ErrorCode, answer.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new(fmt.Sprint("no user has ", spellings(marker)[:3]))
				return answer, nil, true
			}
			return nil, nil, false
		})
		return fake.ListenAddrs()[0]
	})
}

// web is an HTTP server whose refusal repeats the request's secrets in each spelling. It returns HOST:PORT.
func (r trial) web(accept http.Handler) string {
	return r.reach(func() string {
		server := newServer(r.t, http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
			if r.fate == accepted {
				accept.ServeHTTP(w, in)
				return
			}
			var echo []string
			_, password, _ := in.BasicAuth()
			for _, secret := range []string{password, in.Header.Get("Authorization"), in.Header.Get("X-Key"), in.URL.Query().Get("key")} {
				if secret != "" {
					echo = append(echo, spellings(secret)[1:3]...)
					echo = append(echo, secret)
				}
			}
			w.WriteHeader(http.StatusUnauthorized)
			_ = json.NewEncoder(w).Encode(map[string]any{"error_code": 401, "message": "unknown: " + strings.Join(echo, " ")})
		}))
		server.Start()
		return server.Listener.Addr().String()
	})
}

func (r trial) service() string {
	return r.web(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body) // what has come is searched
		r.search("a request's body", body)
	}))
}

func (r trial) registry() string { return r.web(registryrig.Start(r.t, nil)) }
