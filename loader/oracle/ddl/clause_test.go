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

func TestAColumnMayBeNamedLikeAStorageClause(t *testing.T) {
	for _, clause := range []string{"MODIFY policy ENCRYPT", "MODIFY storage INVISIBLE", "MODIFY lob PRIMARY KEY", "ADD overflow AS (a + 1)",
		"MODIFY partition INVISIBLE", "MODIFY partition PRIMARY KEY"} {
		if s := ParseOne("ALTER TABLE t " + clause); s.Err != nil || len(s.Changes) == 0 || s.Changes[0].Column.Name == "" {
			t.Errorf("%s gives %+v, %v", clause, s.Changes, s.Err)
		}
	}
}

func TestANameMayHoldALineBreak(t *testing.T) {
	s := ParseOne("ALTER TABLE \"a\r\nb\" -- note\rADD \"c\n\" DATE")
	if s.Err != nil || s.Name != "a\r\nb" || len(s.Changes) != 1 || s.Changes[0].Name != "c\n" {
		t.Errorf("got %+v", s)
	}
}

func TestAPartitionMayBeNamedLikeAColumnsProperty(t *testing.T) {
	for _, clause := range []string{
		"RENAME PARTITION visible TO shown", "MODIFY PARTITION generated READ ONLY", "MODIFY SUBPARTITION invisible ADD VALUES (1)",
		"MODIFY PARTITION primary READ ONLY",
	} {
		if s := ParseOne("ALTER TABLE t " + clause); s.Err != nil || len(s.Changes) > 0 {
			t.Errorf("%s gives %+v, %v", clause, s.Changes, s.Err)
		}
	}
}
