package regress

import (
	"strings"
	"testing"
)

const unseenIDs = "no change has been seen yet"

// SHOP.PART has the id 70001, and SHOP.OTHER, which is the busier, 70002.
const partAndOther = idTable + `CREATE TABLE shop.other (id NUMBER); INSERT INTO shop.part VALUES (1);
	INSERT INTO shop.other VALUES (1); INSERT INTO shop.other VALUES (2); COMMIT;` + nextStage +
	"INSERT INTO shop.other VALUES (3); COMMIT;" + nextStage + "INSERT INTO shop.other VALUES (4); COMMIT;"

func TestMistypedObjectIDIsWarnedOfOnce(t *testing.T) {
	eachSource(t, "redo", partAndOther, []string{toFile}, func(s *staged) {
		s.nameObjects("Object~SHOP.PART~70009")
		s.next().Want(s.t, 0, unseenIDs, "SHOP.PART (load.ini:", "passed over: 2 under 70002, 1 under 70001.")
		s.wantNoDoubt()
		s.nameObjects("Object~SHOP.PART~70008")
		s.Succeed("position", "load.ini", "--accept")
		s.next().Want(s.t, 0, unseenIDs, "passed over: 1 under 70002.")
	})
}

func TestMistypedObjectIDIsWarnedOfUnderFollow(t *testing.T) {
	eachSource(t, "redo", partAndOther, []string{toFile}, func(s *staged) {
		s.nameObjects("Object~SHOP.PART~70009")
		s.arrive()
		run := s.follow()
		run.reaches(s.firstCommit)
		run.stop()
		run.says(unseenIDs)
	})
}

func TestTableThatHasGoneQuietIsNotDoubted(t *testing.T) {
	eachSource(t, "redo", partAndOther, []string{toFile}, func(s *staged) {
		s.nameObjects("Object~SHOP.PART~70001")
		s.wantNoDoubt()
		s.wantNoDoubt()
	})
}

func TestQuietTableBesideNamedOnesIsNotDoubted(t *testing.T) {
	eachSource(t, "redo", idTable+"CREATE TABLE shop.other (id NUMBER); INSERT INTO shop.other VALUES (1); COMMIT;", []string{toFile}, func(s *staged) {
		s.nameObjects("Object~SHOP.PART~70001", "Object~SHOP.OTHER~70002")
		s.wantNoDoubt()
	})
}

func (s *staged) nameObjects(lines ...string) {
	s.Write("load.ini", append(lines, "input~redo~logs", "Dictionary~dictionary.sql", "Table~SHOP.PART", toFile)...)
}

func (s *staged) wantNoDoubt() {
	s.t.Helper()
	result := s.next()
	if result.Want(s.t, 0); strings.Contains(result.Stderr, unseenIDs) {
		s.t.Errorf("a needless warning:\n%s", result.Stderr)
	}
}
