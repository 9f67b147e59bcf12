package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// Result is what a script did.
type Result struct {
	// Dictionary and Tables are the tables that were there before any log, as they were then.
	Dictionary string
	Tables     []*model.Table
	Logs       []redolog.Log
	// Events has the events of each container, for model.Committed.
	Events map[uint16][]model.Event
	// Switches has the last SCN before each ALTER SYSTEM SWITCH LOGFILE.
	Switches []uint64
}

// Render writes a script's logs into logsDir, and returns its CREATE TABLE statements.
func Render(text, logsDir string) (dictionarySQL string, err error) {
	result, err := Run(text, logsDir)
	return result.Dictionary, err
}

// Run is Render with the whole result. An error starts with its line and column.
func Run(text, logsDir string) (Result, error) { return play(text, logsDir, true) }

// Events runs a script without writing redo logs, so it can use all that they cannot hold.
func Events(text string) (Result, error) { return play(text, "", false) }

func play(text, logsDir string, redo bool) (Result, error) {
	parsed, err := parse[source](text)
	if err != nil {
		return Result{}, err
	}
	r := &runner{
		Result: Result{Events: map[uint16][]model.Event{}}, text: text, dir: logsDir, redo: redo, defined: map[uint16][]*model.Table{},
		clock: model.NewClock(), databases: map[uint16]*model.Database{}, sessions: map[sessionKey]*session{},
	}
	for _, s := range parsed.Statements {
		if err := r.execute(s); err != nil {
			_ = r.closeWriter() // the statement's failure is the one to report
			return Result{}, fmt.Errorf("%s: %w", s.Tokens[0].Pos, err)
		}
	}
	if err := r.closeWriter(); err != nil {
		return Result{}, err
	}
	return r.Result, nil
}

type runner struct {
	Result
	text, dir string
	options   redolog.Options
	redo      bool
	// defined has the present tables of each container whose DDL has changed them.
	defined map[uint16][]*model.Table
	created uint32
	// writer is nil until there is something to log with the present options.
	writer    *redolog.Writer
	clock     *model.Clock
	databases map[uint16]*model.Database
	sessions  map[sessionKey]*session
	// events are those of the running statement.
	events []model.Event
}

type sessionKey struct {
	container uint16
	name      name
}

type session struct {
	*model.Transaction
	savepoints []savepoint
}

type savepoint struct {
	name  name
	point model.Savepoint
}

func (r *runner) database() *model.Database {
	id := r.options.Container
	if r.databases[id] == nil {
		r.databases[id] = model.NewDatabase(r.clock, func(e model.Event) { r.events = append(r.events, e) })
	}
	return r.databases[id]
}

func (r *runner) session(n name) *session {
	key := sessionKey{r.options.Container, n}
	if r.sessions[key] == nil {
		r.sessions[key] = &session{Transaction: r.database().Begin()}
	}
	return r.sessions[key]
}

func (r *runner) execute(s *statement) error {
	form, err := s.form()
	if err != nil {
		return err
	}
	tx := r.session(s.Session)
	switch {
	case s.Create != nil:
		err = r.create(tx, s.Create, s.sql(r.text))
	case s.Insert != nil:
		err = r.insert(tx, s.Insert, form)
	case s.Update != nil:
		err = r.edit(tx, model.Update, selection{s.Update.Table, s.Update.Where}, s.Update.Set)
	case s.Delete != nil:
		err = r.edit(tx, model.Delete, s.Delete.Rows, nil)
	case s.Lock != nil:
		err = r.edit(tx, model.Lock, *s.Lock, nil)
	case s.Savepoint != "":
		tx.savepoints = append(tx.savepoints, savepoint{s.Savepoint, tx.Savepoint()})
	case s.Rollback != nil && s.Rollback.To != "":
		err = tx.rollBackTo(s.Rollback.To)
	case s.Rollback != nil:
		r.end(tx, tx.Rollback)
	case s.Commit != nil:
		err = r.commit(tx, s.Commit)
	case s.Truncate != nil:
		err = r.ddl(tx, model.Truncate, *s.Truncate, s.sql(r.text))
	case s.Alter != nil:
		err = r.alter(tx, s.Alter, s.sql(r.text))
	case s.Drop != nil:
		err = r.ddl(tx, model.Drop, *s.Drop, s.sql(r.text))
	case s.Rename != nil:
		err = r.reshape(tx, s.Rename.Table, &reshaping{To: s.Rename.To}, s.sql(r.text))
	case s.Other != nil:
		err = r.ddl(tx, model.Alter, s.Other.Table, string(s.Other.SQL))
	case s.Call != nil:
		err = r.call(tx, s.Call)
	case s.Set != nil:
		err = r.set(strings.ToLower(string(s.Set.Name)), string(s.Set.Value))
	case s.Switch:
		err = r.switchLog()
	}
	if err != nil {
		return err
	}
	return r.log(form)
}

func hintWord(hint string) string { return strings.ToUpper(strings.Trim(hint, "/*+ \t\n")) }

func (s *statement) form() (redolog.Form, error) {
	var hint string
	switch {
	case s.Insert != nil:
		hint = s.Insert.Hint
	case s.Update != nil:
		hint = s.Update.Hint
	case s.Delete != nil:
		hint = s.Delete.Hint
	}
	form, known := map[string]redolog.Form{
		"": redolog.Ordinary, "ARRAY": redolog.Array, "TWO_PIECES": redolog.TwoPieces,
		"MULTI_BLOCK_UNDO": redolog.MultiBlockUndo, "COMPRESSED": redolog.Compressed,
		"DIRECT": redolog.DirectLoad, "NOLOGGING": redolog.UnloggedLoad, "ENCRYPTED": redolog.Encrypted,
		"COMPRESSED_ARRAY": redolog.CompressedArray, "UNFINISHED": redolog.Unfinished,
	}[hintWord(hint)]
	if !known {
		return 0, fmt.Errorf("%s is not one of ARRAY, TWO_PIECES, MULTI_BLOCK_UNDO, COMPRESSED, COMPRESSED_ARRAY, UNFINISHED, DIRECT, NOLOGGING and ENCRYPTED", hint)
	}
	return form, nil
}

func (s *session) rollBackTo(n name) error {
	for i, saved := range slices.Backward(s.savepoints) {
		if saved.name == n {
			s.RollbackTo(saved.point)
			s.savepoints = s.savepoints[:i+1]
			return nil
		}
	}
	return fmt.Errorf("the transaction has no savepoint %s", n)
}

func (r *runner) commit(tx *session, c *commit) error {
	if c.Hint != "" {
		if hintWord(c.Hint) != "SAME_SCN" {
			return errors.New("the only hint for COMMIT is SAME_SCN")
		}
		r.clock.Hold = tx.Active()
	}
	r.end(tx, tx.Commit)
	return nil
}

func (r *runner) end(tx *session, outcome func()) {
	outcome()
	tx.savepoints = nil
	r.clock.Time = r.clock.Time.Add(time.Second)
}

// log writes the events of the statement that has just run.
func (r *runner) log(form redolog.Form) error {
	if len(r.events) == 0 {
		return nil
	}
	events, container := r.events, r.options.Container
	r.events, r.Events[container] = nil, append(r.Events[container], events...)
	if !r.redo {
		return nil
	}
	if err := r.openWriter(); err != nil {
		return err
	}
	r.writer.SetContainer(container)
	r.writer.SetLogging(r.options.Logging)
	return r.writer.WriteAs(form, events...)
}

func (r *runner) switchLog() error {
	if r.redo {
		if err := r.openWriter(); err != nil {
			return err
		}
		r.writer.Switch()
	}
	r.Switches = append(r.Switches, r.clock.SCN)
	r.clock.SCN++
	return nil
}

func (r *runner) openWriter() (err error) {
	if r.writer == nil {
		r.writer, err = redolog.NewWriter(r.dir, r.options)
	}
	return err
}

// closeWriter finishes the logs, and sets the options to go on from them.
func (r *runner) closeWriter() error {
	if r.writer == nil {
		return nil
	}
	logs, err := r.writer.Close()
	r.writer, r.Logs = nil, append(r.Logs, logs...)
	if len(logs) > 0 {
		last := logs[len(logs)-1]
		r.options.Sequence, r.options.FirstSCN = last.Sequence+1, last.NextSCN
	}
	return err
}
