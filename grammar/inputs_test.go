package grammar

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	anyOutput = "\noutput~file~synch~-\nTable~HR.*\n"
	login     = "oracle~connect~db1/HRCDB\noracle~user~C##LOADER\noracle~password~${RL_HIDDEN}\n"
)

func TestConnectLineMeansLogMinerAndASnapshot(t *testing.T) {
	dir := inFolder(t)
	plan := mustLoad(t, login+"oracle~pdb~hrpdb\noracle~dbname~hrcdb\noracle~tls~Two-Way\noracle~wallet~w\n"+
		"oracle~archive~2\noracle~archive~/restored\nInput_Failure~5s\nOutput_Failure~~2"+anyOutput)
	same(t, plan.Input, Input{Kind: InputLogMiner, Oracle: Oracle{
		Connection: Connection{Connect: "db1/HRCDB", User: "C##LOADER", Password: "hunter 2", TLS: TLSTwoWay, Wallet: filepath.Join(dir, "w")},
		DBName:     "HRCDB", PDB: "HRPDB", Archives: []Archive{{DestID: 2}, {Dir: "/restored"}},
	}}, anyPlace())
	same(t, plan.Start.Kind, StartSnapshot)
	if in, out := plan.InputFailure.Endless(), plan.OutputFailure.Endless(); in.Wait != 5*time.Second || in.Tries < 1<<30 || out.Tries != 2 {
		t.Errorf("under --follow: %+v and %+v", in, out)
	}
}

func TestSavedRowsAndKeys(t *testing.T) {
	dir := inFolder(t)
	plan := mustLoad(t, "input~logminer~rows.csv~Committed\nlogminer~date_format~DD.MM.RR HH24:MI\n"+
		"Primary Key~hr.emp~a, \"b\"\nprimary_key~*~rowid"+anyOutput)
	saved := SavedRows{Path: Path{Path: filepath.Join(dir, "rows.csv")}, Committed: true, DateFormat: "DD.MM.RR HH24:MI"}
	same(t, plan.Input, Input{Kind: InputSavedRows, Saved: saved}, anyPlace())
	same(t, plan.Keys, []Key{{Tables: Pattern{Owner: "HR", Table: "EMP"}, Columns: []string{"A", "b"}}, {Tables: Pattern{Table: "*"}}}, anyPlace())
	same(t, plan.Start.Kind, StartEarliest)
}

func TestInputMistakes(t *testing.T) {
	inFolder(t)
	for text, want := range map[string]string{
		"input~logminer":                                 "there is no oracle~connect line",
		"oracle~connect~db1/X\noracle~user~U":            "there is no oracle~password line",
		login + "Dictionary~tables.sql":                  "Dictionary is for redo logs (input~redo) or saved rows",
		login + "input~logminer~rows.csv":                "oracle~connect is for a live database (input~logminer) or redo logs (input~redo) or an outbound server (input~xstream), but the source is saved rows",
		login + "input~logminer~~committed":              "committed is for saved rows",
		login + "oracle~archive~40":                      "DEST_ID must be from 1 to 31",
		login + "Primary Key~T~ID,ROWID":                 "ROWID is a key by itself",
		login + "Primary Key~T~ID,id":                    "names a column twice",
		login + "Primary Key~T~ID\nPrimary Key~T~ROWID":  "has another value",
		login + "input~redo~logs\nDictionary~tables.sql": "Dictionary is for logs without a connection",
	} {
		if got := headlines(mustRefuse(t, text+anyOutput)); !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
