package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// table finds a table. The owner may be left out where only one has the name.
func (r *runner) table(n tableName) (*model.Table, error) {
	found := slices.DeleteFunc(slices.Clone(r.tables()), func(t *model.Table) bool {
		return t.Name != string(n.Name) || n.Owner != "" && t.Owner != string(n.Owner)
	})
	if len(found) != 1 {
		return nil, fmt.Errorf("%d tables are named %s", len(found), strings.TrimPrefix(string(n.Owner+"."+n.Name), "."))
	}
	return found[0], nil
}

func column(t *model.Table, n name) (int, error) {
	if i := slices.IndexFunc(t.Columns, func(c model.Column) bool { return c.Name == string(n) }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("%s has no column %s", t.Name, n)
}

func columns(t *model.Table, names []columnName) ([]int, error) {
	var indexes []int
	for _, n := range names {
		i, err := column(t, n.Name)
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func (r *runner) insert(tx *session, s *insert, form redolog.Form) error {
	t, err := r.table(s.Table)
	if err != nil {
		return err
	}
	listed, err := columns(t, s.Columns)
	if err != nil {
		return err
	}
	if listed == nil {
		for i := range t.Columns {
			listed = append(listed, i)
		}
	}
	var edits []model.Edit
	for _, row := range s.Rows {
		if len(row.Values) != len(listed) {
			return fmt.Errorf("there are %d values for %d columns", len(row.Values), len(listed))
		}
		after := make([]model.Value, len(t.Columns))
		for i, column := range t.Columns {
			after[i] = column.Default
		}
		for i, c := range listed {
			if after[c], err = row.Values[i].value(t.Columns[c]); err != nil {
				return err
			}
		}
		edits = append(edits, model.Edit{Op: model.Insert, After: after})
	}
	if form == redolog.DirectLoad || form == redolog.UnloggedLoad || form == redolog.Array {
		r.database().FreshBlock(t)
		defer r.database().FreshBlock(t)
	}
	return tx.Apply(t, edits...)
}

func (r *runner) selected(tx *session, s selection) (*model.Table, []*model.Row, error) {
	t, err := r.table(s.Table)
	if err != nil {
		return nil, nil, err
	}
	rows := tx.Rows(t)
	for _, condition := range s.Where {
		if condition.Column == "ROWNUM" && condition.Value.written() == "1" {
			rows = rows[:min(len(rows), 1)]
			continue
		}
		c, err := column(t, condition.Column)
		if err != nil {
			return nil, nil, err
		}
		want, err := condition.Value.value(t.Columns[c])
		if err != nil {
			return nil, nil, err
		}
		rows = slices.DeleteFunc(rows, func(row *model.Row) bool { return want.IsNull() || tx.Read(row)[c].Stored != want.Stored })
	}
	if len(rows) == 0 {
		return nil, nil, errors.New("no row matches")
	}
	return t, rows, nil
}

// edit updates, deletes or locks the selected rows.
func (r *runner) edit(tx *session, op model.Op, s selection, set []assignment) error {
	t, rows, err := r.selected(tx, s)
	if err != nil {
		return err
	}
	edits := make([]model.Edit, len(rows))
	for i, row := range rows {
		if edits[i] = (model.Edit{Op: op, Row: row}); op == model.Update {
			if edits[i].After, edits[i].Set, err = assign(t, tx.Read(row), set); err != nil {
				return err
			}
		}
	}
	return tx.Apply(t, edits...)
}

func assign(t *model.Table, before []model.Value, set []assignment) (after []model.Value, assigned []int, err error) {
	after = slices.Clone(before)
	for _, a := range set {
		c, err := column(t, a.Column)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(assigned, c) {
			return nil, nil, fmt.Errorf("%s is set twice", a.Column)
		}
		if after[c], err = a.value(t, t.Columns[c], before); err != nil {
			return nil, nil, err
		}
		assigned = append(assigned, c)
	}
	return after, assigned, nil
}

func (a assignment) value(t *model.Table, target model.Column, before []model.Value) (model.Value, error) {
	if a.Value != nil {
		return a.Value.value(target)
	}
	from, err := column(t, a.From)
	if err != nil {
		return model.Value{}, err
	}
	return sum(target.Type, before[from], a.Add)
}
