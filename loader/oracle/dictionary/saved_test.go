package dictionary

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

// savedFormat1 must open in every release. Never edit it.
const savedFormat1 = `{"redoload_dictionary":1,"database":"APP","container":3,"charset":"WE8MSWIN1252","national_charset":"AL16UTF16",
"dbtimezone":"Europe/Paris","tables":[{"owner":"HR","name":"T","columns":[{"name":"A","type":"date","declared":"DATE","not_null":true}],
"key":[0],"stored":[-1,0],"unused":[0],"objects":[7],"data_objects":[9]}]}`

func TestSavedDictionary(t *testing.T) {
	d := mustLoad(t, files(t, savedFormat1, "create table hr.u (a char, b timestamp with local time zone)"))
	table, text := selectOne(t, d, "T"), d.Tables[1].Columns
	if layout(table) != "HR.T [A] stored[-1 0] key[0] objects[7]" || table.DataObjects[0] != 9 || table.Database != "APP" || d.Container != 3 ||
		text[0].Charset != 178 || text[1].Zone.String() != "Europe/Paris" {
		t.Errorf("got %+v and %+v", table, text)
	}
	for want, content := range map[string]string{
		"newer redoload":         strings.Replace(savedFormat1, ":1,", ":2,", 1),
		"is damaged":             savedFormat1[:200],
		"a column that it lacks": strings.Replace(savedFormat1, "[-1,0]", "[-1,1]", 1),
	} {
		_, err := Load(files(t, content))
		wantError(t, err, want)
	}
	input := files(t, savedFormat1)
	input.Oracle.Charset = "AL32UTF8"
	_, err := Load(input)
	wantError(t, err, "the character set is WE8MSWIN1252")
}

func TestSelectByName(t *testing.T) {
	d := mustLoad(t, files(t, "create table t (a date primary key) organization index; create table hr.u (j json)"))
	tables, err := d.SelectByName(selection("A.T B.T"))
	if err != nil || len(tables) != 1 || tables[0].In("A").FullName() != "A.T" || tables[0].Owner != "" {
		t.Errorf("got %v, %v", tables, err)
	}
	if tables, err = d.SelectByName(selection("HR.U")); err != nil || tables[0].Unsupported(nil)[0].Has != "the type JSON" {
		t.Errorf("got %v, %v", tables, err)
	}
	if empty := mustLoad(t, grammar.Input{}); empty.Tables != nil {
		t.Errorf("got %v without a file", empty.Tables)
	}
}

func TestDefineRefusesAnythingElse(t *testing.T) {
	for _, sql := range []string{"", "drop table t", "create table t as select 1 from dual", "create table t (a char default 'x)"} {
		if _, err := Define("HR", "T", sql, grammar.Oracle{}); err == nil || !strings.Contains(err.Error(), "HR.T") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}
