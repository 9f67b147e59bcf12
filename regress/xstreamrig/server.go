// Package xstreamrig is a stand-in for Oracle's client library and the XStream
// outbound server behind it. The library is the C in the folder library. It opens
// no socket: its server is the folder that it lies in, where this package writes the
// model's committed transactions. It follows Oracle's manuals and headers, and
// shares no code with the product.
//
// A call that no correct client makes is a violation, which fails the test. Memory
// that has expired is unreadable, so a client that uses it crashes.
package xstreamrig

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

// Name is the outbound server's.
const Name = oraclerig.Outbound

// Options describe the outbound server. The zero value serves LOADER, whose password is "secret".
type Options struct {
	// Source is the database that is captured. It is played in step, and gives the user and the password.
	Source *oraclerig.Server
	// Downstream runs the capture, if the Source does not. The one that does gets the views of a healthy outbound server.
	Downstream *oraclerig.Server
	// Version is that of the positions: 1 or, by default, 2.
	Version int
	// Seed chooses the order of columns, the sizes of chunks and the character sets of XML.
	Seed uint64
	// Batch is the most transactions in a batch; the default is 7.
	Batch int
	// Second is how long a second of the ACK interval and the idle time-out takes; the default is 20 ms.
	Second time.Duration
	// Zone is the source host's; the default is UTC.
	Zone *time.Location
	// NoAttributes leaves out ROW_ID, USERNAME and the others, as a capture does unless they are asked for.
	NoAttributes bool
	// Edit may change each record before it is written, but not its position.
	Edit func(*Record)
}

// Server is an outbound server. It lasts as long as the test, through any number of clients.
type Server struct {
	t       testing.TB
	options Options
	dir     string
	control control

	mu     sync.Mutex
	dice   *rand.Rand
	stream *os.File
	open   map[model.XID][]model.Event
	// commits counts those at the SCN lastCommit.
	lastCommit uint64
	commits    uint32
	// unshipped are the ends of the transactions that the capture has not received, and scn the source's.
	unshipped []mark
	written   int64
	scn       uint64
	lagging   bool
	// reported counts the violations that the test has been told of.
	reported int
}

// mark is a length of the stream, and an SCN below which every commit lies within it.
type mark struct {
	end int64
	scn uint64
}

// Start returns a server with no changes. When the test ends, a violation that it has not asked for fails it.
func Start(t testing.TB, o Options) *Server {
	t.Helper()
	o.Version, o.Batch, o.Second, o.Zone = cmp.Or(o.Version, 2), cmp.Or(o.Batch, 7), cmp.Or(o.Second, 20*time.Millisecond), cmp.Or(o.Zone, time.UTC)
	s := &Server{t: t, options: o, dir: t.TempDir(), dice: rand.New(rand.NewPCG(o.Seed, 8)), open: map[model.XID][]model.Event{}}
	user, password := "LOADER", "secret"
	if o.Source != nil {
		user, password = o.Source.User(), o.Source.Password()
		s.Capture().ServeXStream()
		s.must(s.Capture().Exec(fmt.Sprint("UPDATE DBA_XSTREAM_OUTBOUND SET LCRID_VERSION = ", o.Version)))
	}
	library, err := compiled()
	s.must(err)
	for name, content := range map[string]string{
		libraryName: string(library), "server": Name, "user": user, "password": password, "journal": "", "low": "", "client": "",
	} {
		s.must(os.WriteFile(s.path(name), []byte(content), 0o700))
	}
	s.stream, err = os.Create(s.path("stream"))
	s.must(err)
	s.mapControl()
	t.Cleanup(func() {
		s.must(s.stream.Close())
		for _, violation := range s.Violations() {
			t.Errorf("the client library was misused: %s", violation)
		}
	})
	return s
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

// Capture returns the database that runs the outbound server.
func (s *Server) Capture() *oraclerig.Server { return cmp.Or(s.options.Downstream, s.options.Source) }

// Library returns the path of the client library that leads to this server.
func (s *Server) Library() string { return s.path(libraryName) }

// ControlLines returns the lines of a control file that read from this server, and from its Source.
func (s *Server) ControlLines() []string {
	lines := []string{"input~xstream~" + Name, "xstream~library~" + s.Library()}
	if s.options.Source != nil {
		lines = append(lines, s.options.Source.ControlLines()[1:]...)
	}
	return lines
}

// Play runs events in the Source, and then captures the transactions that they commit.
// The server's rules take in every table, selected or not.
func (s *Server) Play(events ...model.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.options.Source != nil {
		s.options.Source.Play(events...)
	}
	var out []byte
	for _, e := range events {
		switch s.scn = e.SCN; e.Op {
		case model.Begin, model.Lock, model.Insert, model.Update, model.Delete, model.Truncate, model.Alter, model.Create, model.Drop:
			s.open[e.XID] = append(s.open[e.XID], e)
		case model.RollbackTo:
			s.open[e.XID] = s.open[e.XID][:len(s.open[e.XID])-len(e.Undone)]
		case model.Commit:
			out = s.appendTransaction(out, s.open[e.XID], e)
			s.unshipped = append(s.unshipped, mark{s.written + int64(len(out)), e.SCN})
			delete(s.open, e.XID)
		case model.Rollback:
			delete(s.open, e.XID)
		}
	}
	_, err := s.stream.Write(out)
	s.must(err)
	s.written += int64(len(out))
	s.keepUp()
}

// Repeat captures a transaction that has one change many times, in bounded memory. The Source sees nothing of it.
func (s *Server) Repeat(change model.Event, times int, commit model.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	out, r := bufio.NewWriter(s.stream), s.record(change)
	for i := range times + 1 {
		if i == times {
			change, r = commit, s.record(commit)
		}
		n, err := out.Write(r.append(out.AvailableBuffer(), s.position(commit.SCN, 1, change.SCN, uint32(i+1))))
		if s.written += int64(n); err != nil {
			break // Flush tells
		}
	}
	s.must(out.Flush())
	s.scn = commit.SCN
	s.keepUp()
}

// Advance moves the SCN of the Source and of the fetch low position, as work on other tables does.
// Move the model's clock too.
func (s *Server) Advance(scns uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if source := s.options.Source; source != nil {
		source.Advance(scns)
		s.scn = source.SCN()
	} else {
		s.scn += scns
	}
	s.keepUp()
}

func (s *Server) keepUp() {
	if !s.lagging {
		s.unshipped = nil
		s.ship(mark{s.written, s.scn})
	}
}

// ship sets the SCN last, so that a client that sees it also sees its transactions.
func (s *Server) ship(m mark) {
	s.control.set(wordShipped, m.end)
	s.control.set(wordSCN, int64(m.scn))
}

// Lag stops the redo on its way to the capture. Clients stay attached, and get only what came before.
func (s *Server) Lag() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lag(true)
}

func (s *Server) lag(lagging bool) {
	if s.lagging = lagging; s.options.Downstream != nil {
		s.options.Source.HoldRedo(lagging)
	}
}

// Ship lets so many transactions of a gap through, and returns how many are left.
func (s *Server) Ship(transactions int) (left int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := min(transactions, len(s.unshipped)); n > 0 {
		s.ship(s.unshipped[n-1])
		s.unshipped = s.unshipped[n:]
	}
	return len(s.unshipped)
}

// CatchUp closes the gap, and ends the lag.
func (s *Server) CatchUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lag(false)
	s.keepUp()
}

// GoAway cuts every connection with ORA-03113 and refuses new ones with ORA-12541, and a Downstream answers no SQL.
// What is played from now on is a gap.
func (s *Server) GoAway() {
	s.Lag()
	s.control.set(wordDown, 1)
	s.control.set(wordOutages, s.control.get(wordOutages)+1)
	if d := s.options.Downstream; d != nil {
		d.Fail(oraclerig.Fault{Times: -1})
		d.CutAll()
	}
}

// ComeBack takes connections again. The gap stays until Ship or CatchUp fills it.
func (s *Server) ComeBack() {
	if d := s.options.Downstream; d != nil {
		d.Heal()
	}
	s.control.set(wordDown, 0)
}
