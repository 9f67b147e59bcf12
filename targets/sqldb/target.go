// Package sqldb keeps a copy of the source's tables in an SQL database. Rows and
// their position commit in one transaction, so nothing is lost or repeated. One
// applier serves every database; a dialect holds what differs between them.
package sqldb

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Target implements change.Target.
type Target struct {
	dialect   dialect
	highwater *highwater
	settings  grammar.SQL
	onDDL     grammar.OnDDL
	// live says that the source can load a table again.
	live bool
	// lanes is how many the plan has. They look at each other's positions often, so Peek leaves its session in lookout.
	lanes   int
	lookout *session

	// patience is how long a call may last before the server has to show that it is alive, and how long that may take.
	patience time.Duration

	mode change.OpenMode
	// session is nil before Open, and from a failed checkpoint until Abort.
	session *session
	// first is set while no readable position is stored.
	first   bool
	memo    memo
	applier applier
	// current has the newest version of each map of a table, by its key. prepared has, spelled, those that it was last made to fit.
	current, prepared map[tableName][]*change.Map
	// pending has what the next row of a map must wait for.
	pending map[*change.Map]*reshape
	// findings are what Probe has noticed that would not stop a run at its start.
	findings []string
}

// New returns the target of a plan. It does no I/O.
func New(plan *grammar.Plan) (*Target, error) {
	settings := plan.Output.SQL
	d, err := newDialect(plan)
	if err != nil {
		return nil, err
	}
	if err := d.checkName(settings.Highwater, true); err != nil {
		return nil, change.Errorf(change.Misconfigured, "the high-water table cannot be named %s: %w", settings.Highwater, err).
			WithCure("choose another name with sql~highwater~TABLE")
	}
	return &Target{
		dialect:   d,
		patience:  connectLimit,
		highwater: newHighwater(d, settings.Highwater, rowName(plan)),
		settings:  settings,
		onDDL:     plan.OnDDL,
		pending:   map[*change.Map]*reshape{},
		live:      plan.Input.Live(),
		lanes:     plan.Parallel.Lanes,
		current:   map[tableName][]*change.Map{},
		prepared:  map[tableName][]*change.Map{},
		applier:   applier{dialect: d, onMissing: plan.OnMissing, tables: map[*change.Map]*table{}, narrowed: map[*change.Map]*narrowing{}},
	}, nil
}

// String names the database, without its login.
func (t *Target) String() string { return t.dialect.String() }

// Home implements change.Layout.
func (t *Target) Home() string {
	return "the high-water table " + t.qualified(tableName{name: t.highwater.name})
}

// Open implements change.Keeper. If it fails, it has fenced nobody.
func (t *Target) Open(ctx context.Context, mode change.OpenMode) (stored change.Stored, err error) {
	defer func() { err = t.dropOn("open", err) }()
	defer t.watch()(&err)
	_ = t.Close() // an earlier connection may be broken
	t.mode = mode
	if t.session, err = connect(ctx, t.dialect, accessCreate); err != nil {
		return stored, err
	}
	if err := t.highwater.create(ctx, t.session); err != nil {
		return stored, err
	}
	if err := t.session.begin(ctx); err != nil {
		return stored, err
	}
	if err := t.highwater.takeOver(ctx, t.session); err != nil {
		return stored, err
	}
	if stored, t.memo, err = t.load(ctx); err != nil {
		return stored, err
	}
	if mode != change.Resume {
		if err := t.forgetMissing(ctx); err != nil {
			return stored, err
		}
	}
	return stored, t.session.commit()
}

// load reads what is stored, as far as the mode cares about it. The row must be locked.
func (t *Target) load(ctx context.Context) (change.Stored, memo, error) {
	stored, own, err := t.highwater.load(ctx, t.session, t.highwater.known)
	if t.mode == change.Replace && change.KindOf(err) == change.Damaged {
		err = nil
	}
	if err == nil {
		t.first = stored.Position == nil
	}
	return stored, own, err
}

// Peek implements change.Keeper, on a connection of its own.
func (t *Target) Peek(ctx context.Context) (stored change.Stored, err error) {
	defer func() { err = explain(t.dialect, "read the position in", err) }()
	defer t.watch()(&err)
	if t.lookout != nil {
		// The server may have ended an idle session, so only a new one's failure counts.
		if stored, err = t.look(ctx); err == nil {
			return stored, nil
		}
	}
	if t.lookout, err = connect(ctx, t.dialect, accessRead); errors.Is(err, errNoDatabase) {
		return change.Stored{}, nil
	} else if err != nil {
		return change.Stored{}, err
	}
	return t.look(ctx)
}

// Write implements change.Writer. The rows stay in an open transaction until Commit.
func (t *Target) Write(ctx context.Context, rows change.Rows) (err error) {
	defer func() { err = t.dropOn("write to", err) }()
	defer t.watch()(&err)
	if err := t.begin(ctx); err != nil {
		return err
	}
	if err := t.reshapeFor(ctx, rows); err != nil {
		return err
	}
	return t.applier.write(ctx, t.session, rows)
}

// Commit implements change.Writer.
func (t *Target) Commit(ctx context.Context, position change.Position, records []change.Record) (err error) {
	defer func() { err = t.dropOn("commit to", err) }()
	defer t.watch()(&err)
	if err := t.begin(ctx); err != nil {
		return err
	}
	if err := t.highwater.store(ctx, t.session, position, t.memo, records, t.first); err != nil {
		return err
	}
	// An error from here on may have come after the commit took effect. Only the
	// stored position tells, and Abort reads it.
	if err := t.session.commit(); err != nil {
		return err
	}
	t.first, t.highwater.known = false, t.highwater.sent
	t.forgetReshaped()
	return nil
}

// Abort implements change.Writer. It keeps its epoch: raising it would let a
// fenced loader take its place back.
func (t *Target) Abort(ctx context.Context) (serial uint64, err error) {
	defer func() { err = t.dropOn("read the position in", err) }()
	defer t.watch()(&err)
	// A connection that fails to close has lost its transaction all the same.
	_ = t.Close()
	if t.session, err = connect(ctx, t.dialect, accessWrite); err != nil {
		return 0, err
	}
	if err := t.begin(ctx); err != nil {
		return 0, err
	}
	defer t.session.rollback()
	stored, _, err := t.load(ctx)
	if err != nil || stored.Position == nil {
		return 0, err
	}
	return stored.Position.Serial, nil
}

// Close implements change.Target.
func (t *Target) Close() (err error) {
	defer t.watch()(&err)
	t.closeLookout()
	s := t.session
	if s == nil {
		return nil
	}
	t.session = nil
	t.applier.reset()
	return explain(t.dialect, "close", s.close())
}

func (t *Target) connected() error {
	if t.session == nil {
		return errors.New("the target is not open")
	}
	return nil
}

// begin starts a transaction under this loader's epoch, unless one is open.
func (t *Target) begin(ctx context.Context) error {
	if err := t.connected(); err != nil || t.session.tx != nil {
		return err
	}
	err := t.hold(ctx)
	if _, explained := errors.AsType[*change.Error](err); err == nil || explained {
		return err
	}
	// Servers and firewalls cut idle connections. No checkpoint has begun, so nothing is lost with it.
	if replaced, unreached := t.revive(ctx); !replaced {
		return cmp.Or(unreached, err)
	}
	return t.hold(ctx)
}

func (t *Target) hold(ctx context.Context) error {
	err := t.session.begin(ctx)
	for _, text := range t.dialect.traits().opening {
		if err == nil {
			_, err = t.session.exec(ctx, t.session.statement(text))
		}
	}
	if err == nil {
		err = t.highwater.hold(ctx, t.session)
	}
	if err != nil {
		t.session.rollback()
	}
	return err
}

// revive replaces a connection that is lost, between checkpoints. If it fails, it can be called again.
func (t *Target) revive(ctx context.Context) (replaced bool, err error) {
	if err := ctx.Err(); err != nil || t.session.tx != nil || t.session.alive(ctx) {
		return false, err
	}
	fresh, err := connect(ctx, t.dialect, accessWrite)
	if err != nil {
		return false, err
	}
	_ = t.Close() // it is broken
	t.session = fresh
	return true, nil
}

// dropOn explains an error and gives up the connection. That frees the locks at
// once, and no later call can commit the part of a checkpoint that was applied.
func (t *Target) dropOn(step string, err error) error {
	if err != nil {
		_ = t.Close()
	}
	return explain(t.dialect, step, err)
}
