package live

import (
	"encoding/json"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestCallsStayApartWhereAnEarlierReleaseMayHaveSentThem(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, `CREATE TABLE hr.staff (id NUMBER PRIMARY KEY, body CLOB);
		INSERT INTO hr.staff VALUES (1, EMPTY_CLOB()); DBMS_LOB.APPEND(body, 'a') ON hr.staff WHERE id = 1;
		DBMS_LOB.APPEND(body, 'b') ON hr.staff WHERE id = 1; COMMIT;
		INSERT INTO hr.staff VALUES (2, EMPTY_CLOB()); DBMS_LOB.APPEND(body, 'a') ON hr.staff WHERE id = 2;
		DBMS_LOB.APPEND(body, 'b') ON hr.staff WHERE id = 2; COMMIT;`)
	fresh := r.open(&target{}).target
	old := fresh.clone()
	old.save(*old.progress, []change.Record{{Key: foldsKey}})
	r.commit(1)
	upgraded := r.open(old).clone()
	r.playAll()
	same(t, r.open(fresh).drain().brief, []string{"insert STAFF 1", "insert STAFF 2"})
	same(t, r.open(upgraded).drain().brief, []string{"insert STAFF 1", "update STAFF 1", "update STAFF 1", "insert STAFF 2"})

	if got := string(fresh.records[foldsKey]); got != `{"format":1,"after":0}` {
		t.Errorf("the record is %s", got)
	}
	fresh.records[foldsKey] = json.RawMessage(`{"format":2}`)
	_, err := r.tryOpen(fresh, change.Resume)
	fails(t, err, change.Stop, foldsKey)
}
