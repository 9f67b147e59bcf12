package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// tables returns the present container's tables as they are now.
func (r *runner) tables() []*model.Table {
	if tables, changed := r.defined[r.options.Container]; changed {
		return tables
	}
	return r.Tables
}

// replace puts one definition in the place of another. Either may be nil.
func (r *runner) replace(old, next *model.Table) {
	tables := slices.DeleteFunc(slices.Clone(r.tables()), func(t *model.Table) bool { return t == old })
	if next != nil {
		tables = append(tables, next)
	}
	r.defined[r.options.Container] = tables
}

func (r *runner) checkName(t *model.Table) error {
	if slices.ContainsFunc(r.tables(), func(other *model.Table) bool {
		return other.FullName() == t.FullName() && other.Object != t.Object
	}) {
		return fmt.Errorf("there is already a table %s", t.Name)
	}
	return nil
}

// beforeDDL commits, as every DDL statement does first.
func (s *session) beforeDDL() {
	s.Commit()
	s.savepoints = nil
}

func (r *runner) create(tx *session, c *create, sql string) error {
	if c.Hint != "" && hintWord(c.Hint) != "LOGGED" {
		return errors.New("the only hint for CREATE TABLE is LOGGED")
	}
	t := &model.Table{Owner: string(c.Table.Owner), Name: string(c.Table.Name), Object: 70001 + r.created, BasicFile: c.BasicFile}
	t.IndexOrganized = c.Index
	r.created++
	if err := errors.Join(r.checkName(t), addItems(t, c.Items)); err != nil {
		return err
	}
	if c.Hint != "" || !r.redo && len(r.Events) > 0 {
		tx.beforeDDL()
		r.replace(nil, t)
		return r.database().Create(t, strings.Replace(sql, c.Hint+" ", "", min(len(c.Hint), 1)))
	}
	r.Dictionary, r.Tables = r.Dictionary+sql+";\n", append(r.Tables, t)
	for container, tables := range r.defined {
		r.defined[container] = append(tables, t)
	}
	return nil
}

func (r *runner) ddl(tx *session, op model.Op, n tableName, sql string) error {
	table, err := r.table(n)
	if err != nil {
		return err
	}
	tx.beforeDDL()
	if op == model.Drop {
		r.replace(table, nil)
	}
	return r.database().DDL(op, table, sql)
}

func (r *runner) alter(tx *session, a *alter, sql string) error {
	words := strings.Join(a.Words, " ")
	matches := func(pattern string) bool { return regexp.MustCompile(`(?i)^` + pattern + ` `).MatchString(words + " ") }
	ofColumns := matches(`(ADD|MODIFY|DROP|RENAME)`) && !matches(`\w+ (CONSTRAINT|UNIQUE|FOREIGN|CHECK|(SUB)?PARTITION|`+
		`SUPPLEMENTAL|LOB|UNUSED|DEFAULT|OVERFLOW)`)
	if !ofColumns && !matches(`ADD CONSTRAINT \S+ PRIMARY`) {
		return r.ddl(tx, model.Alter, a.Table, sql)
	}
	change, err := parse[reshaping](words)
	if err != nil {
		return fmt.Errorf("in %q: %w; DDL ON t 'text' logs a statement without applying it", words, err)
	}
	return r.reshape(tx, a.Table, change, sql)
}

func (r *runner) reshape(tx *session, n tableName, change *reshaping, sql string) error {
	t, err := r.table(n)
	if err != nil {
		return err
	}
	tx.beforeDDL()
	next, sources, err := change.apply(t)
	if err != nil {
		return err
	}
	e := model.Event{Table: t, NewTable: next, Sources: sources}
	if err := errors.Join(r.checkName(next), checkRows(tx, e)); err != nil {
		return err
	}
	r.replace(t, next)
	return r.database().Alter(t, next, sources, sql)
}

// checkRows refuses a definition that the rows do not fit.
func checkRows(tx *session, e model.Event) error {
	keys := map[string]bool{}
	for _, row := range tx.Rows(e.Table) {
		values := e.Reshape(tx.Read(row))
		for i, value := range values {
			column := e.NewTable.Columns[i]
			switch {
			case value.IsNull() && column.NotNull:
				return fmt.Errorf("%s cannot be NULL", column.Name)
			case !value.IsNull() && e.Sources[i] >= 0 && !keeps(e.Table.Columns[e.Sources[i]].Type, column.Type, value):
				return fmt.Errorf("%s holds '%.100s', which %s cannot keep", column.Name, value.Text, column.Type.Declared)
			}
		}
		key := fmt.Sprintf("%#v", e.NewTable.KeyOf(values))
		if keys[key] && len(e.NewTable.Key) > 0 {
			return model.ErrDuplicate
		}
		keys[key] = true
	}
	return nil
}

// keeps reports whether a value stays as it is when its column changes type.
func keeps(old, next model.Type, value model.Value) bool {
	if old.Declared == next.Declared || old.Kind != next.Kind {
		return old.Kind == next.Kind
	}
	switch next.Kind {
	case model.KindNumber, model.KindChar, model.KindVarchar, model.KindNChar, model.KindNVarchar:
		_, err := Value(next, value.Text)
		return err == nil
	}
	return len(next.Sizes) == len(old.Sizes) && slices.Compare(next.Sizes, old.Sizes) >= 0
}
