package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

// spare refuses the repairs that could cost rows which the comparison cannot put back, and returns the rest.
func (c *tableCopy) spare(ctx context.Context, repairs []*compare.Repair, compared []*change.Map) ([]*compare.Repair, error) {
	// There is one reason for all deletes, and one for all updates.
	reasons := map[bool]string{}
	var rest []*compare.Repair
	for _, r := range repairs {
		deletes := r.Deletes > 0
		if r.Spreads = c.shape.Referenced && (deletes || slices.ContainsFunc(r.Update, c.mayBeReferredTo)); deletes || r.Spreads {
			if _, known := reasons[deletes]; !known {
				reason, err := c.harm(ctx, deletes, compared)
				if reasons[deletes] = reason; err != nil {
					return nil, err
				}
			}
			r.Refusal = reasons[deletes]
		}
		if r.Refusal == "" {
			rest = append(rest, r)
		}
	}
	return rest, nil
}

// mayBeReferredTo takes a column of the shape.
func (c *tableCopy) mayBeReferredTo(n int) bool {
	return c.in.target.dialect.traits().looseParents ||
		slices.ContainsFunc(c.t.rows.layout.indexed, func(index []string) bool { return slices.Contains(index, c.shape.Names[n]) })
}

// harm says why no row of the table may be deleted, or have a value changed that others refer to. Or it returns "".
func (c *tableCopy) harm(ctx context.Context, deletes bool, compared []*change.Map) (string, error) {
	t, conn := c.in.target, c.in.session.conn
	home, err := t.dialect.home(ctx, conn)
	if err != nil {
		return "", err
	}
	key := func(name tableName) tableName { return name.within(home).folded(t.dialect) }
	writers, err := c.in.otherLoaders(ctx, key)
	if err != nil {
		return "", err
	}
	if other := writers[key(t.nameOf(c.m))]; deletes && other != "" && c.t.scope.condition == "" {
		return fmt.Sprintf("loader %s writes this table too, and no constant in the key tells whose a row is; if it is not theirs, delete it yourself", other), nil
	} else if !c.shape.Referenced {
		return "", nil
	}
	whole := map[tableName]bool{}
	for _, group := range t.current {
		name := key(t.nameOf(group[0]))
		whole[name] = writers[name] == "" && !slices.ContainsFunc(group, func(m *change.Map) bool { return len(m.Scope) > 0 || !slices.Contains(compared, m) })
	}
	reached := []tableName{t.nameOf(c.m).within(home)}
	for i := 0; i < len(reached); i++ {
		children, err := t.dialect.children(ctx, conn, reached[i])
		if err != nil {
			return "", err
		}
		for _, child := range children {
			switch {
			case !child.onDelete && !child.onUpdate, i == 0 && (deletes && !child.onDelete || !deletes && !child.onUpdate):
			case !whole[key(child.name)]:
				return fmt.Sprintf("a foreign key could pass the repair on to rows of %s, which this comparison cannot put back; "+
					"name that table too if it is a plain copy, or mend the row yourself", child.name), nil
			case !slices.Contains(reached[1:], child.name):
				reached = append(reached, child.name)
			}
		}
	}
	return "", nil
}

// otherLoaders names, for each table, a loader of the same high-water table that has written it. Lanes are not others.
func (in *inspector) otherLoaders(ctx context.Context, key func(tableName) tableName) (map[tableName]string, error) {
	h, writers := in.target.highwater, map[tableName]string{}
	return writers, eachRowOf(ctx, in.session.conn, h.sql("SELECT {loader}, {position} FROM {}"), nil, func(rows *sql.Rows) error {
		var loader string
		var text sql.NullString
		if err := rows.Scan(&loader, &text); err != nil || loader == h.loader || text.String == "" {
			return err
		}
		if lane, ours := strings.CutPrefix(loader, h.loader+"#"); ours {
			if _, err := strconv.Atoi(lane); err == nil {
				return nil
			}
		}
		place := fmt.Sprintf("the row of loader %s in %s", loader, h.place())
		position, err := change.DecodePosition([]byte(text.String), place)
		if err != nil || len(position.Target) == 0 {
			return err
		}
		var theirs memo
		if err := json.Unmarshal(position.Target, &theirs); err != nil {
			return change.DamagedPosition(place, err)
		}
		for _, table := range theirs.Tables {
			writers[key(storedName(table))] = loader
		}
		return nil
	})
}

// child is a table with a foreign key, and whether that changes its rows when a parent is deleted or updated.
type child struct {
	name               tableName
	onDelete, onUpdate bool
}

// readChildren takes a query for a schema, a table, and two numbers that are 0 for no action.
func readChildren(ctx context.Context, conn *sql.Conn, query string, args ...any) (children []child, err error) {
	err = eachRowOf(ctx, conn, query, args, func(rows *sql.Rows) error {
		var name tableName
		var onDelete, onUpdate int
		err := rows.Scan(&name.schema, &name.name, &onDelete, &onUpdate)
		children = append(children, child{name, onDelete > 0, onUpdate > 0})
		return err
	})
	return children, err
}
