package sqltargets

import (
	"testing"

	"github.com/redoload/redoload/loader/change"
)

// unchanged applies updates that leave their rows as they are. A driver that counts only changed
// rows would make them look missing, and On_Missing~insert would then add a copy.
func (f fixture) unchanged(t *testing.T) {
	text := varchar("V", 40)
	r := newRig(t, f.fresh(t)).open()
	for name, key := range map[string][]int{"KEYED": {0}, "KEYLESS": nil} {
		m, row := newMap(name, key, text, counter("N")), []cell{sample(text, "a"), number(1)}
		r.must(r.prepare(m))
		r.must(r.apply(m, adding(change.Insert, row)...))
		r.must(r.apply(m, edit{op: change.Update, before: row, after: row}))
		r.want("an update that changes nothing", m, row)
	}
}
