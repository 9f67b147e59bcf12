package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
)

const laterTable = "OWNER.NEW_TABLE"

// script is SQL*Plus input in the making.
type script struct {
	strings.Builder
	plan *grammar.Plan
	site site
}

// siteOf is for a script, which has only the control file to go by.
func siteOf(oracle grammar.Oracle) site {
	s := site{user: strings.ToUpper(cmp.Or(oracle.Connection.User, "REDOLOAD")), root: oracle.PDB != "", pdb: oracle.PDB}
	if user := oracle.Connection.User; strings.HasPrefix(user, `"`) {
		s.user = strings.Trim(user, `"`)
	}
	return s
}

// begin opens a script that logs in to each database in turn, and asks for what the control file does not say.
func (x *script) begin() {
	x.WriteString("-- Read it, then run it with \"sqlplus /nolog\". In a CDB, open every container, and give aliases of the root.\nSET VERIFY OFF\n")
	x.ask("source_alias", "TNS alias of the source primary")
	x.WriteString("ACCEPT password PROMPT 'Password for the user of oracle~user: ' HIDE\n")
}

func (x *script) asSYSDBA(side string) { x.connect(side, "SYSDBA", "sys@&"+side+"_alias AS SYSDBA") }

func (x *script) archiving() {
	x.section("Unless V$DATABASE.LOG_MODE is ARCHIVELOG already; this restarts the database:", "-- "+strings.Join(x.site.archive(), "\n-- "))
}

func (x *script) laterOnSource() {
	x.WriteString("\n-- ======== For a table that is added later, before its Table line\n")
	x.aside("On the source:", x.site.inPDB(addLogging(laterTable, logsAll)+";")...)
}

func (x *script) ask(name, prompt string) { fmt.Fprintf(x, "ACCEPT %s PROMPT '%s: '\n", name, prompt) }

func (x *script) connect(side, as, login string) {
	fmt.Fprintf(x, "\n-- ======== On the %s, as %s\nCONNECT %s\n", side, as, login)
}

func (x *script) section(comment string, statements ...string) {
	fmt.Fprintf(x, "\n-- %s\n%s\n", comment, strings.Join(statements, "\n"))
}

// aside is a section that does not run.
func (x *script) aside(comment string, statements ...string) {
	x.section(comment, "--   "+strings.ReplaceAll(strings.Join(statements, "\n"), "\n", "\n--   "))
}

func block(statements ...string) []string {
	return slices.Concat([]string{"BEGIN"}, statements, []string{"END;", "/"})
}

// nameList is one text with commas, over several lines, as SQL*Plus drops a line of more than 2499 characters.
func nameList(names []string) string {
	var parts []string
	for part := range slices.Chunk(names, 5) {
		parts = append(parts, literal(strings.Join(part, ",")))
	}
	return strings.Join(parts, " || ',' ||\n      ")
}

func call(procedure string, arguments ...string) string {
	text := "  " + procedure + "("
	for pair := range slices.Chunk(arguments, 3) {
		text += "\n    " + strings.Join(pair, ", ") + ","
	}
	return strings.TrimSuffix(text, ",") + ");"
}
