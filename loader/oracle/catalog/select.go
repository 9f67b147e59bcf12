package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// selects is the control file's choice, without what Oracle makes for its own use
// unless a Table line spells it out. Exports are often made as SYSTEM, so such
// schemas are left out only where the choice is among all tables of a database.
func selects(selection grammar.Selection, owner, table string, wholeDatabase bool) bool {
	return selection.Selects(owner, table) && slices.ContainsFunc(selection.Tables, func(p grammar.Pattern) bool {
		return p.Matches(owner, table) && (p.Table == table || !isOracleTable(table)) &&
			(p.Owner == owner || !wholeDatabase || !isOracleSchema(owner))
	})
}

func isOracleSchema(owner string) bool {
	if release, ok := strings.CutPrefix(owner, "APEX_"); ok {
		return strings.Trim(release, "0123456789") == ""
	}
	return slices.Contains([]string{"SYSTEM", "SYSMAN", "EXFSYS", "FLOWS_FILES", "OWBSYS", "ORDS_METADATA", "RDSADMIN"}, owner)
}

// isOracleTable knows the tables that Oracle puts in users' schemas: the recycle
// bin, logs of materialized views, parts of indexes and queues, flashback
// archives, and the work tables of Data Pump, advisors and online operations.
func isOracleTable(table string) bool {
	return slices.ContainsFunc([]string{
		"BIN$", "MLOG$_", "RUPD$_", "DR$", "DR#", "MDRT_", "MDXT_", "AQ$_", "VECTOR$", "CMP3$", "CMP4$", "DBMS_TABCOMP_TEMP_", "ET$",
		"SYS_IOT_", "SYS_JOURNAL_", "SYS_RMTAB$", "SYS_FBA_", "SYS_EXPORT_", "SYS_IMPORT_", "SYS_SQL_FILE_", "SYS_TEMP_",
		"ORA_TEMP_", "ORA$PTT_", "REDEF$_", "LOGMNR_", "LOGMNRC_", "LOGMNRT_",
	}, func(prefix string) bool { return strings.HasPrefix(table, prefix) })
}

// Check reports each Table line that matches none of the definitions, and each column that LogMiner cannot serve.
func Check(definitions []*Definition, selection grammar.Selection, mapping *grammar.Mapping) error {
	return check(definitions, selection, mapping, refuse)
}

func check(definitions []*Definition, selection grammar.Selection, mapping *grammar.Mapping,
	refuse func(change.Kind, *Definition, *grammar.Mapping) error,
) error {
	var problems []error
	for _, p := range Unmatched(definitions, selection) {
		problems = append(problems, change.Errorf(change.Misconfigured, "%s: Table %s matches no table in the database that is not excluded", p.At, p).
			WithCure("correct the name, which keeps its case only in double quotes; for a table in a pluggable database, set oracle~pdb"))
	}
	if len(problems) == 0 && len(definitions) == 0 {
		return change.Errorf(change.Misconfigured, "no table is selected").WithCure("add a line such as Table~OWNER.*, or narrow the Exclude lines")
	}
	for _, d := range definitions {
		problems = append(problems, refuse(change.Misconfigured, d, mapping))
	}
	return errors.Join(problems...)
}

// Unmatched returns the Table lines that select none of the definitions.
func Unmatched(definitions []*Definition, selection grammar.Selection) []grammar.Pattern {
	byName := map[string][]*Definition{}
	for _, d := range definitions {
		byName[d.Name] = append(byName[d.Name], d)
	}
	return slices.DeleteFunc(slices.Clone(selection.Tables), func(p grammar.Pattern) bool {
		candidates := byName[p.Table]
		if strings.Contains(p.Table, "*") {
			candidates = definitions
		}
		matched := slices.ContainsFunc(candidates, func(d *Definition) bool { return p.Matches(d.Owner, d.Name) })
		return matched || !strings.Contains(p.String(), "*") && !selection.Selects(p.Owner, p.Table)
	})
}

const unsupported = "the column %s of %s has %s, which is not supported by this version"

// refuse takes the kind Stop for a table that a DDL is about to bring.
func refuse(kind change.Kind, d *Definition, mapping *grammar.Mapping) error {
	if i := slices.IndexFunc(d.Columns, dictionary.BlindsLogMiner); i >= 0 {
		return change.Errorf(kind, unsupported+"; MapExclude does not help, as LogMiner shows no change to a table with such a column",
			d.Columns[i].Name, d.FullName(), "the type "+d.Columns[i].Declared).
			WithCure("leave the table out with Exclude~%s", dictionary.Spell(d.Owner, d.Name))
	}
	return refuseTypes(kind, d, mapping)
}

func refuseTypes(kind change.Kind, d *Definition, mapping *grammar.Mapping) error {
	var problems []error
	for _, r := range d.Unsupported(mapping) {
		problems = append(problems, change.Errorf(kind, unsupported, d.Columns[r.Column].Name, d.FullName(), r.Has).
			WithCure("%s", d.DoWithout(mapping, r.Column, kind == change.Stop)))
	}
	return errors.Join(problems...)
}
