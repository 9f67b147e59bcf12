package grammar

import (
	"path/filepath"
	"strings"
	"testing"
)

const secondDatabase = "downstream~connect~db2/SYS$SYS.Q$_XOUT_5.MINE\ndownstream~dbname~mine\n"

func TestDownstreamSharesOnlyTheLogin(t *testing.T) {
	dir := inFolder(t)
	want := &Downstream{Connection: Connection{Connect: "db2/SYS$SYS.Q$_XOUT_5.MINE", User: "C##LOADER", Password: "hunter 2"}, DBName: "MINE"}
	plan := mustLoad(t, secondDatabase+login+"oracle~tls~two-way\noracle~wallet~w\noracle~pdb~P"+anyOutput)
	same(t, plan.Input.Oracle.Downstream, want, anyPlace())

	plan = mustLoad(t, login+secondDatabase+"downstream~tls~two-way\ndownstream~wallet~w\ndownstream~mode~archived-log"+anyOutput)
	want.Connection.TLS, want.Connection.Wallet, want.Mode = TLSTwoWay, filepath.Join(dir, "w"), ModeArchivedLog
	same(t, plan.Input.Oracle, Oracle{Connection: Connection{Connect: "db1/HRCDB", User: "C##LOADER", Password: "hunter 2"}, Downstream: want}, anyPlace())
}

func TestDownstreamMistakes(t *testing.T) {
	const wholeLogs = "LogMiner mines only whole logs on a downstream database; write archived-log, and bound the delay " +
		"with ARCHIVE_LAG_TARGET on the source; or use input~xstream"
	inFolder(t)
	for text, want := range map[string]string{
		login + "downstream~tls~disable":                       "downstream~connect~HOST:PORT/SERVICE, or remove every downstream~ line",
		login + "downstream~mode~real-time":                    "downstream~dbname~NAME, or remove every downstream~ line",
		login + secondDatabase + "downstream~mode~real-time":   wholeLogs,
		login + secondDatabase + "downstream~mode~fast":        "(real-time, archived-log)",
		login + secondDatabase + "downstream~password~hunter2": "unknown keyword",
		login + secondDatabase + "input~redo~logs":             "but the source is redo logs",
		secondDatabase + "input~logminer~rows.csv":             "but the source is saved rows",
		secondDatabase + "input~queue~q":                       "but the source is a queue",
	} {
		if got := headlines(mustRefuse(t, text+anyOutput)); !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
