package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// errNoDatabase is the answer of a dialect whose database was never created.
var errNoDatabase = errors.New("it does not exist")

// errConnectAgain is the answer of a dialect that has learnt from its first connection how to make the next.
var errConnectAgain = errors.New("connect again")

// maxStatements bounds the prepared statements of a session. A table has an
// update statement for each set of columns that changed together.
const maxStatements = 2048

// session is one connection, with its transaction and its prepared statements.
// database/sql repeats no statement on a Conn, and never replaces one.
type session struct {
	server server
	db     *sql.DB
	conn   *sql.Conn
	// tx only begins and ends the transaction. Statements are prepared on conn, so
	// that they outlast it. It is the driver's own: beside an open sql.Tx, a statement on
	// conn that meets a lost connection waits for ever for that Tx to end.
	tx driver.Tx
	// failed is an error that may have ended the transaction on the server, where a later statement would commit alone.
	failed   error
	prepared []*statement
	byText   map[string]*statement
}

// statement is SQL that is prepared when it is first run.
type statement struct {
	text string
	stmt *sql.Stmt
}

func connect(ctx context.Context, d server, access access) (*session, error) {
	db, err := d.open(access)
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err := d.start(ctx, conn); err != nil {
		_ = conn.Close() // it may be broken
		if errors.Is(err, errConnectAgain) && db.Close() == nil {
			return connect(ctx, d, access)
		}
		return nil, errors.Join(err, db.Close())
	}
	return &session{server: d, db: db, conn: conn, byText: map[string]*statement{}}, nil
}

func (s *session) begin(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// If ctx could end the transaction, the statements after that would each commit alone.
	return s.conn.Raw(func(conn any) (err error) {
		var tx driver.Tx
		if newer, ok := conn.(driver.ConnBeginTx); ok {
			tx, err = newer.BeginTx(context.WithoutCancel(ctx), driver.TxOptions{})
		} else {
			tx, err = conn.(driver.Conn).Begin() //nolint:staticcheck // it has no other
		}
		if err == nil {
			s.tx = tx
		}
		return err
	})
}

func (s *session) commit() error {
	if err := s.failed; err != nil {
		s.rollback()
		return err
	}
	tx := s.tx
	s.tx = nil
	return s.conn.Raw(func(any) error { return tx.Commit() })
}

// note takes a statement's error. After a deadlock or the like, nothing runs or commits until rollback.
func (s *session) note(err error) error {
	if err != nil && s.tx != nil && !errors.Is(err, sql.ErrNoRows) {
		if f, _ := s.server.diagnose(err); f == faultPassing {
			s.failed = err
		}
	}
	return err
}

// ensure runs a statement, in a transaction of its own, unless what it makes exists. Another session may make it first.
func (s *session) ensure(ctx context.Context, exists func() (bool, error), statement string, args ...any) error {
	defer s.rollback()
	for failure := error(nil); ; s.rollback() {
		if err := s.begin(ctx); err != nil {
			return cmp.Or(failure, err)
		}
		found, err := exists()
		if found && err == nil {
			return nil
		} else if err = cmp.Or(failure, err); err != nil {
			return err
		}
		if _, failure = s.conn.ExecContext(ctx, statement, args...); failure == nil {
			return s.commit()
		}
	}
}

// alive asks the server. Not every driver has a ping, but all have transactions.
func (s *session) alive(ctx context.Context) bool {
	return s.conn.PingContext(ctx) == nil && s.begin(ctx) == nil && s.commit() == nil
}

// rollback ends the transaction, if there is one. It fails where the database
// has rolled back by itself, which comes to the same.
func (s *session) rollback() {
	if s.tx != nil {
		_ = s.conn.Raw(func(any) error { return s.tx.Rollback() })
		s.tx = nil
	}
	s.failed = nil
}

func (s *session) close() error {
	s.rollback()
	s.unprepare()
	return errors.Join(s.conn.Close(), s.db.Close())
}

func (s *session) prepare(ctx context.Context, st *statement) (err error) {
	if st.stmt != nil || s.failed != nil {
		return s.failed
	}
	if len(s.prepared) == maxStatements {
		s.unprepare()
	}
	if st.stmt, err = s.conn.PrepareContext(ctx, st.text); err == nil {
		s.prepared = append(s.prepared, st)
	}
	return s.note(err)
}

func (s *session) unprepare() {
	for _, st := range s.prepared {
		_ = st.stmt.Close()
		st.stmt = nil
	}
	s.prepared = nil
	clear(s.byText)
}

// statement returns the session's one statement with this text.
func (s *session) statement(text string) *statement {
	if s.byText[text] == nil {
		s.byText[text] = &statement{text: text}
	}
	return s.byText[text]
}

// exec runs a statement and returns how many rows it matched.
func (s *session) exec(ctx context.Context, st *statement, args ...any) (int64, error) {
	if err := s.prepare(ctx, st); err != nil {
		return 0, err
	}
	result, err := st.stmt.ExecContext(ctx, args...)
	if err != nil {
		return 0, s.note(err)
	}
	return result.RowsAffected()
}

// scan runs a query and reads its first row.
func (s *session) scan(ctx context.Context, st *statement, args []any, into ...any) error {
	if err := s.prepare(ctx, st); err != nil {
		return err
	}
	return s.note(st.stmt.QueryRowContext(ctx, args...).Scan(into...))
}

// eachRow runs a query with arg and any more arguments, and calls visit on each row.
func eachRow(ctx context.Context, conn *sql.Conn, query string, arg any, visit func(*sql.Rows) error, more ...any) error {
	return eachRowOf(ctx, conn, query, append([]any{arg}, more...), visit)
}

func eachRowOf(ctx context.Context, conn *sql.Conn, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// explain gives an error of the driver its step, its kind and its cure.
func explain(d server, step string, err error) error {
	if _, explained := errors.AsType[*change.Error](err); explained || err == nil {
		return err
	}
	kind := change.Stop
	f, cure := d.diagnose(err)
	if f == faultPassing || errors.Is(err, sql.ErrConnDone) {
		kind = change.Passing
	} else if failed, ok := errors.AsType[*tableFailure](err); ok && failed.cure != "" {
		cure = strings.TrimSuffix(failed.cure+"; "+cure, "; ")
	}
	return change.Errorf(kind, "%s %s: %w", step, d, err).WithCure("%s", cure)
}
