package ddl

import "testing"

func TestAClauseTakesNoWordOfTheNext(t *testing.T) {
	for sql, on := range map[string]bool{
		"ALTER TABLE t MODIFY CONSTRAINT a DISABLE MODIFY CONSTRAINT b ENABLE":    false,
		"ALTER TABLE t MODIFY PRIMARY KEY DISABLE ENABLE ROW MOVEMENT":            false,
		"ALTER TABLE t MODIFY CONSTRAINT a RELY ENABLE MODIFY UNIQUE (b) DISABLE": true,
	} {
		s := ParseOne(sql)
		if s.Err != nil || len(s.Changes) != 2 || s.Changes[0].Action != SwitchConstraint || s.Changes[0].On != on {
			t.Errorf("%s gives %+v, %v", sql, s.Changes, s.Err)
		}
	}
}
