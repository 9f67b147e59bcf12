package sqldb

import (
	"context"
	"errors"
	"fmt"
	stdmaps "maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// probe compares the target's tables with the maps. Its session is nil if there is no database yet.
type probe struct {
	*Target
	session *session
	faults  []error
	// creates has the schemas in which a run would create a table.
	creates map[string]bool
}

// Probe implements change.Prober. It only reads, on a connection of its own.
func (t *Target) Probe(ctx context.Context, maps []*change.Map) (err error) {
	p := &probe{Target: t, creates: map[string]bool{}}
	t.admit(maps)
	t.findings = nil
	if p.session, err = connect(ctx, t.dialect, accessRead); err == nil {
		defer p.session.close()
	} else if !errors.Is(err, errNoDatabase) {
		return explain(t.dialect, "connect to", err)
	}
	if p.session != nil {
		p.check("the right to write", p.writable(ctx))
		p.check("the schemas", t.requireOneSpelling(ctx, p.session))
		p.highwaterTables(ctx)
	}
	for _, m := range maps {
		p.check(destination(m), p.table(ctx, m))
	}
	for _, schema := range slices.Sorted(stdmaps.Keys(p.creates)) {
		if err := p.rights(ctx, tableName{schema: schema}); err != nil {
			p.check("the rights", &tableFailure{error: err, cure: schemaCure(schema)})
		}
	}
	if _, can := t.dialect.(rightsReader); !can {
		p.note("the rights to write and to create tables were not tested")
	}
	return errors.Join(p.faults...)
}

func (p *probe) note(format string, args ...any) {
	p.findings = append(p.findings, fmt.Sprintf(format, args...))
}

func (p *probe) check(what string, err error) {
	if err != nil {
		p.faults = append(p.faults, explain(p.dialect, "check "+what+" in", err))
	}
}

func (p *probe) describe(ctx context.Context, table tableName) (*layout, error) {
	if p.session == nil {
		return nil, nil
	}
	return p.dialect.describe(ctx, p.session.conn, table)
}

func (p *probe) highwaterTables(ctx context.Context) {
	for _, table := range []string{p.highwater.name, p.highwater.records} {
		found, err := p.describe(ctx, tableName{name: table})
		if found != nil {
			err = p.rights(ctx, found.name)
		} else {
			p.creates[""] = true
		}
		p.check("table "+table, err)
	}
	// The caller reports a position that cannot be read.
	_, p.memo, _ = p.highwater.peek(ctx, p.session)
}

func (p *probe) writable(ctx context.Context) error {
	reader, can := p.dialect.(rightsReader)
	if !can {
		return nil
	}
	is, surely, err := reader.readOnly(ctx, p.session)
	switch {
	case err != nil || !is:
		return err
	case surely:
		return change.Stopf("%s is read-only for this login", p.dialect).WithCure("name the primary server, or turn default_transaction_read_only off")
	}
	p.note("%s is read-only, so a run fails unless its login may write all the same", p.dialect)
	return nil
}

func (p *probe) rights(ctx context.Context, table tableName) error {
	reader, can := p.dialect.(rightsReader)
	if !can || p.session == nil {
		return nil
	}
	missing, err := reader.lacks(ctx, p.session, table)
	switch {
	case err != nil || len(missing) == 0:
		return err
	case table.name == "" && table.schema != "":
		return change.Stopf("the login may not create tables in the schema %s of %s", table.schema, p.dialect).
			WithCure("%s; it needs %s", schemaCure(table.schema), commas(missing))
	case table.name == "":
		return change.Stopf("the login may not create tables in %s", p.dialect).
			WithCure(`grant it %s; or have the output of "redoload script FILE target" run`, commas(missing))
	}
	return change.Stopf("the login lacks %s on table %s of %s", commas(missing), table, p.dialect).WithCure("grant that")
}

func (p *probe) table(ctx context.Context, source *change.Map) error {
	m := p.spelled(source)
	found, err := p.describe(ctx, tableOf(m))
	switch {
	case err != nil:
		return err
	case found == nil && p.knows(m) && !m.Waits && !p.reloads(m):
		return p.gone(m)
	case found == nil && !p.settings.Create:
		return p.notCreated(m)
	case found == nil:
		p.creates[m.Schema] = true
		if p.current[p.keyOf(m)][0] == source {
			p.note("%s would be created", destination(m))
		}
		return nil
	}
	p.check(destination(m), p.rights(ctx, found.name))
	if m.Waits || m.Outgoing || p.reloads(m) {
		p.note("%s was not compared, as a load or a DDL is about to change it", destination(m))
		return nil
	}
	if isCommon(m) && !p.knows(m) && p.settings.Create && p.onDDL == grammar.DDLFollow && found.isUnique(p.dialect, keyNames(m)) {
		if n := p.without(source, found); n != nil {
			source, m = n.m, p.spelled(n.m)
			p.note("%s would get the columns %s", destination(m), n.lacking)
		}
	} else if n := p.narrow(source, found); n != nil {
		source, m = n.m, p.spelled(n.m)
		p.note("%s", n.warning())
	}
	p.noteRisks(m, found)
	_, err = p.compileFor(source, found)
	return err
}

func (p *probe) noteRisks(m *change.Map, found *layout) {
	d := p.dialect
	for i := range m.Columns {
		source, at := &m.Columns[i], found.find(d, m.Columns[i].Name)
		if at < 0 {
			continue
		}
		c := &found.columns[at]
		if _, err := d.converter(source, *c); err == nil && !holdsAll(d, source, c) {
			p.note("%s: column %s is %s, which holds only some values of %s; a row with another is rejected", destination(m), c.name, c.declared, source.Declared)
		}
		if (c.notNull || c.required) && !source.NotNull && !slices.Contains(m.Key, i) {
			p.note("%s: column %s is NOT NULL, and the source's is not; a row with NULL there is rejected", destination(m), c.name)
		}
	}
	var reasons []string
	if max(len(found.indexed), len(found.unique)) > min(len(m.Key), 1) {
		reasons = append(reasons, "a unique key besides the source's")
	}
	if found.references || found.referenced {
		reasons = append(reasons, "foreign keys")
	}
	if found.triggers {
		reasons = append(reasons, "triggers")
	}
	if len(reasons) > 0 {
		p.note("%s keeps the source's order of changes, which is slower, as it has %s", destination(m), commas(reasons))
		p.noteLane(m, found)
	}
}
