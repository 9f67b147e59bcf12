package xstream

import "testing"

func TestSkippedTransaction(t *testing.T) {
	l := site{}.script(t, shopPart+nut+bolt, toSQLite)
	l.run(0)
	l.Succeed("position", "load.ini", "--skip-xid", "1.0.100")
	l.playAll()
	l.run(3, "1.0.100 was to be skipped: it committed")
	l.wantRows("PART", "2|'bolt'")
	l.Run("status", "load.ini").Want(t, 3)
}
