package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// addItems adds columns and a key to a definition.
func addItems(t *model.Table, items []item) error {
	var key []columnName
	for _, item := range items {
		if key = append(key, item.Key...); item.Key != nil {
			continue
		}
		if item.IsKey {
			key = append(key, columnName{item.Name})
		}
		switch n := len(t.Columns); {
		case n > 0 && t.Columns[n-1].Type.IsLong():
			return errors.New("declare a LONG column last, where Oracle stores it")
		case len(item.Type) == 0:
			return fmt.Errorf("%s has no type", item.Name)
		}
		added := model.Column{Name: string(item.Name)}
		if err := errors.Join(unused(t, item.Name), item.describe(&added)); err != nil {
			return err
		}
		t.Columns = append(t.Columns, added)
	}
	indexes, err := columns(t, key)
	if indexes != nil && t.Key != nil {
		return fmt.Errorf("%s already has a primary key", t.Name)
	}
	for _, i := range indexes {
		t.Key, t.Columns[i].NotNull = append(t.Key, i), true
	}
	return err
}

func unused(t *model.Table, n name) error {
	if slices.ContainsFunc(t.Columns, func(c model.Column) bool { return c.Name == string(n) }) {
		return fmt.Errorf("%s already has a column %s", t.Name, n)
	}
	return nil
}

// describe gives a column what the item says of it.
func (i item) describe(c *model.Column) (err error) {
	if len(i.Type) > 0 {
		tidy := strings.NewReplacer(" ( ", "(", " )", ")", " , ", ",", "- ", "-")
		c.Type = model.ParseType(tidy.Replace(strings.ReplaceAll(strings.Join(i.Type, " "), " , - ", ",-")))
	}
	c.NotNull = i.NotNull || c.NotNull && !i.Null
	if i.Default != nil {
		c.Default, err = i.Default.value(*c)
	}
	return err
}

// apply returns the next definition, and where each of its columns comes from.
func (c *reshaping) apply(t *model.Table) (*model.Table, []int, error) {
	next := *t
	next.Columns, next.Key = slices.Clone(t.Columns), slices.Clone(t.Key)
	var sources []int
	for i := range t.Columns {
		sources = append(sources, i)
	}
	if err := addItems(&next, c.Add); err != nil {
		return nil, nil, err
	}
	sources = append(sources, slices.Repeat([]int{-1}, len(next.Columns)-len(t.Columns))...)
	for _, item := range c.Modify {
		i, err := column(&next, item.Name)
		if err == nil {
			err = item.describe(&next.Columns[i])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, dropped := range c.Drop {
		i, err := column(&next, dropped.Name)
		if err != nil {
			return nil, nil, err
		}
		dropColumn(&next, i)
		sources = slices.Delete(sources, i, i+1)
	}
	switch {
	case len(next.Columns) == 0:
		return nil, nil, errors.New("a table needs a column")
	case c.DropKey:
		next.Key = nil
	case c.Column != "":
		i, err := column(t, c.Column)
		if err = errors.Join(err, unused(t, c.To)); err != nil {
			return nil, nil, err
		}
		next.Columns[i].Name = string(c.To)
	case c.To != "":
		next.Name = string(c.To)
	}
	return &next, sources, nil
}

// dropColumn also drops a key that the column is part of.
func dropColumn(t *model.Table, i int) {
	t.Columns = slices.Delete(t.Columns, i, i+1)
	if slices.Contains(t.Key, i) {
		t.Key = nil
	}
	for k := range t.Key {
		if t.Key[k] > i {
			t.Key[k]--
		}
	}
}
