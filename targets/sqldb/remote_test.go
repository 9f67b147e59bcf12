package sqldb

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
)

// realServer is a kind of server, and the SQL that tests need of it.
type realServer struct {
	*dbrig.Server
	dialect string
	// waiting counts this database's sessions that wait for a row, and impatient shortens such a wait.
	waiting, impatient string
	// patient makes a session the one that survives a deadlock.
	patient string
}

func TestOnPostgres(t *testing.T) {
	t.Parallel()
	s := realServer{
		dbrig.Postgres(t), "postgres",
		"SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
		"SET lock_timeout = 50", "SET deadlock_timeout = '1h'",
	}
	s.exactlyOnce(t)
	s.postgresTables(t)
	t.Run("TLS", s.postgresTLS)
}

func TestOnMariaDB(t *testing.T) {
	t.Parallel()
	realServer{
		dbrig.MariaDB(t), "mysql",
		"SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND user = 'loader' AND state = 'Updating' AND time_ms > 50",
		"SET innodb_lock_wait_timeout = 0", "INSERT INTO ballast SELECT seq FROM seq_1_to_1000",
	}.exactlyOnce(t)
}

// remote is a rig whose database is on a server, behind a proxy.
type remote struct {
	*rig
	server realServer
	db     *sql.DB
	proxy  *dbrig.Proxy
	// m is a table with no key, where nothing but the position keeps a row from coming twice.
	m *change.Map
}

func (s realServer) fresh(t *testing.T) *remote {
	t.Helper()
	db, proxy := s.NewDatabase(t), dbrig.NewProxy(t, s.Address)
	r := &remote{rig: newRig(t), server: s, db: db.DB, proxy: proxy, m: newMap("tick", nil, numberColumn("n", 9, 0))}
	r.plan.Output.SQL.Dialect, r.plan.Output.SQL.Address = s.dialect, strings.Replace(db.URL, s.Address, proxy.Address, 1)
	return r
}

func (r *remote) target() *Target {
	r.t.Helper()
	target, err := New(&r.plan)
	r.must(err)
	r.t.Cleanup(func() { _ = target.Close() })
	return target
}

func (r *remote) prepared(maps ...*change.Map) *Target {
	r.t.Helper()
	target := r.target()
	_, err := target.Open(r.t.Context(), change.Resume)
	r.must(err)
	r.must(target.Prepare(r.t.Context(), maps))
	return target
}

func (r *remote) exec(statements ...string) {
	r.t.Helper()
	for _, statement := range statements {
		_, err := r.db.ExecContext(r.t.Context(), statement)
		r.must(err)
	}
}

// want compares the one column of a query's rows, joined by spaces.
func (r *remote) want(query, want string) {
	r.t.Helper()
	if got := r.column(query); got != want {
		r.t.Fatalf("%s gave %q, want %q", query, got, want)
	}
}

func (r *remote) column(query string) string {
	r.t.Helper()
	rows, err := r.db.QueryContext(r.t.Context(), query)
	r.must(err)
	defer rows.Close()
	var got []string
	for rows.Next() {
		got = append(got, "")
		r.must(rows.Scan(&got[len(got)-1]))
	}
	r.must(rows.Err())
	return strings.Join(got, " ")
}

func (r *remote) wantTicks(want string) {
	r.t.Helper()
	r.want("SELECT n FROM tick ORDER BY n", want)
}

func (r *remote) ticks(numbers ...int) (rows change.List) {
	for _, n := range numbers {
		rows = append(rows, insert(r.m, n, n))
	}
	return rows
}

func (r *remote) wantSerial(target *Target, want uint64) {
	r.t.Helper()
	if serial, err := target.Abort(r.t.Context()); serial != want || err != nil {
		r.t.Fatalf("Abort gave %d, %v; want %d", serial, err, want)
	}
}

// blocked starts a call, and returns when the server has it waiting for a lock.
func (r *remote) blocked(call func() error) <-chan error {
	r.t.Helper()
	done := make(chan error, 1)
	go func() { done <- call() }()
	for r.column(r.server.waiting) == "0" {
		select {
		case err := <-done:
			r.t.Fatalf("it did not wait, and gave %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return done
}
