package kafka

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// collisions points out the topics in which rows of different maps can have the same key.
func (t *Target) collisions(maps []*change.Map) (remarks []change.Remark) {
	specs, _ := t.specs(maps, nil) // Destinations reports a mistake
	for _, spec := range specs {
		if a, b := t.collision(spec.Maps); a != nil {
			remarks = append(remarks, change.Remark{Text: describeCollision(spec.Topic, a, b)})
		}
	}
	return remarks
}

func describeCollision(topic string, a, b *change.Map) string {
	return fmt.Sprintf("rows of %s and %s can have the same key in topic %s, where compaction would keep only one of them; "+
		"a constant in each MapKey, such as the virtual column Table_Name, keeps them apart", a.Label(), b.Label(), topic)
}

// collision returns two of a topic's maps whose rows can have the same key, or nil.
func (t *Target) collision(maps []*change.Map) (a, b *change.Map) {
	if t.messages.PerTransaction {
		return nil, nil
	}
	alike := map[string][]*change.Map{}
	for _, m := range maps {
		if m.Action == change.Audit {
			continue
		}
		shape := t.keyShape(m)
		if i := slices.IndexFunc(alike[shape], func(other *change.Map) bool { return !m.Apart(other) }); i >= 0 {
			return alike[shape][i], m
		}
		alike[shape] = append(alike[shape], m)
	}
	return nil, nil
}

// keyShape is what a key tells of its map, beside its values.
func (t *Target) keyShape(m *change.Map) string {
	var names []string
	for _, i := range m.Key {
		names = append(names, m.Columns[i].Name)
	}
	if slices.Sort(names); names == nil {
		names = []string{"ROWID", m.Source.FullName()}
	}
	if t.messages.Format == grammar.Avro { // its schema's id
		names = append(names, m.Target)
	}
	return fmt.Sprintf("%q", names)
}
