package oraclerig_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

const (
	first       = 1_000_000
	addLog      = `BEGIN sys.dbms_logmnr.add_logfile(logfilename => :1, options => :2); END;`
	startMining = `BEGIN sys.dbms_logmnr.start_logmnr(startscn => :1, endscn => :2, options => :3); END;`
	endMining   = `BEGIN sys.dbms_logmnr.end_logmnr; END;`
	setFormat   = `ALTER SESSION SET NLS_DATE_FORMAT = 'SYYYY-MM-DD HH24:MI:SS' NLS_CALENDAR = 'GREGORIAN'`
	inserts     = `SELECT scn - 1000000 FROM v$logmnr_contents WHERE operation_code = 1`
)

// rig is a server with the table APP.T, the model that feeds it, and a connection through go-ora.
type rig struct {
	*oraclerig.Server
	t     *testing.T
	db    *model.Database
	table *model.Table
	conn  *sql.Conn
}

func start(t *testing.T, o oraclerig.Options) *rig {
	t.Helper()
	server, err := oraclerig.Start(o)
	must(t, err)
	t.Cleanup(server.Close)
	r := &rig{Server: server, t: t, db: model.NewDatabase(model.NewClock(), func(e model.Event) { server.Play(e) })}
	r.table = &model.Table{Owner: "APP", Name: "T", Object: 70001, Key: []int{0}, Columns: []model.Column{
		{Name: "ID", Type: model.ParseType("NUMBER(10)")}, {Name: "NOTE", Type: model.ParseType("VARCHAR2(4000)")}}}
	server.Create(r.table)
	r.connect(server.Service())
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) connect(service string) {
	pool := sql.OpenDB(goora.NewConnector(fmt.Sprintf("oracle://%s:%s@%s/%s?PREFETCH_ROWS=500",
		strings.ReplaceAll(r.User(), "#", "%23"), r.Password(), r.Address(), service)))
	conn, err := pool.Conn(r.t.Context())
	must(r.t, err)
	r.t.Cleanup(func() { conn.Close(); pool.Close() })
	r.conn = conn
}

// insert returns the open transaction that has inserted the rows.
func (r *rig) insert(note string, ids ...int64) *model.Transaction {
	tx := r.db.Begin()
	for _, id := range ids {
		must(r.t, tx.Apply(r.table, model.Edit{Op: model.Insert, After: []model.Value{model.Scaled(id, 0), model.Text(note)}}))
	}
	return tx
}

func (r *rig) rows(query string, args ...any) (all [][]any, err error) {
	if !strings.HasPrefix(query, "SELECT") {
		_, err := r.conn.ExecContext(r.t.Context(), query, args...)
		return nil, err
	}
	rows, err := r.conn.QueryContext(r.t.Context(), query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		row, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		err, all = rows.Scan(targets...), append(all, row)
	}
	return all, errors.Join(err, rows.Err())
}

// want checks a statement's outcome: its rows parted by "; ", and then any ORA- code.
func (r *rig) want(want, query string, args ...any) {
	r.t.Helper()
	rows, err := r.rows(query, args...)
	var got []string
	for _, row := range rows {
		got = append(got, strings.TrimSuffix(fmt.Sprintln(row...), "\n"))
	}
	if refusal, is := errors.AsType[*network.OracleError](err); is {
		got = append(got, fmt.Sprintf("ORA-%05d", refusal.ErrCode))
	} else if err != nil {
		got = append(got, "cut")
	}
	if text := strings.Join(got, "; "); text != want {
		r.t.Errorf("%.200s %v\n got %q (%v)\nwant %q", query, args, text, err, want)
	}
}

// mine starts LogMiner on files.
func (r *rig) mine(from, to int, files ...string) {
	r.t.Helper()
	r.want("", setFormat)
	for i, file := range files {
		r.want("", addLog, file, min(1+2*i, 3))
	}
	r.want("", startMining, first+from, first+to, 2128)
}

func online(group int) string { return fmt.Sprintf("/u01/oradata/redo%02d.log", group) }

func archived(sequence int) string { return fmt.Sprintf("/arch1/1_%d_1.arc", sequence) }
