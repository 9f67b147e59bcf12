package preflight

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/session"
)

// loadPrivileges allow the load of any table.
func loadPrivileges(plan *grammar.Plan) string {
	if plan.Input.Kind == grammar.InputRedo {
		return "SELECT ANY TABLE, FLASHBACK ANY TABLE"
	}
	return "SELECT ANY TABLE, FLASHBACK ANY TABLE, LOCK ANY TABLE"
}

// site writes statements for one kind of installation.
type site struct {
	user string
	// rds is Amazon RDS, whose master user alters the database through a package.
	rds bool
	// root says that mining is done in CDB$ROOT, by a common user.
	root bool
	pdb  string
}

func (s site) inRoot(statements ...string) []string {
	if !s.root {
		return statements
	}
	return append([]string{"ALTER SESSION SET CONTAINER = CDB$ROOT;"}, statements...)
}

func (s site) inPDB(statements ...string) []string {
	if !s.root || s.pdb == "" {
		return statements
	}
	return append([]string{"ALTER SESSION SET CONTAINER = " + identifier(s.pdb) + ";"}, statements...)
}

func (s site) containers() string {
	if s.root {
		return " CONTAINER = ALL"
	}
	return ""
}

func (s site) grant(what string) string {
	return fmt.Sprintf("GRANT %s TO %s%s;", what, identifier(s.user), s.containers())
}

func (s site) grantOnSys(privilege, object string) string {
	if s.rds {
		return onRDS(fmt.Sprintf("grant_sys_object(%s, %s, %s)", literal(object), literal(s.user), literal(privilege)))
	}
	return s.grant(privilege + " ON SYS." + object)
}

func (s site) archive() []string {
	if s.rds {
		return []string{
			"-- switch on the instance's automated backups, then:",
			onRDS("set_configuration('archivelog retention hours', '24')"), "COMMIT;",
		}
	}
	return []string{"SHUTDOWN IMMEDIATE", "STARTUP MOUNT", "ALTER DATABASE ARCHIVELOG;", "ALTER DATABASE OPEN;"}
}

func (s site) minimalLogging() []string {
	if s.rds {
		return []string{onRDS("alter_supplemental_logging('ADD')")}
	}
	return s.inRoot("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;")
}

func (s site) forceLogging() []string {
	if s.rds {
		return []string{onRDS("force_logging(TRUE)")}
	}
	return s.inRoot("ALTER DATABASE FORCE LOGGING;")
}

func onRDS(call string) string { return "EXEC rdsadmin.rdsadmin_util." + call + ";" }

// reserved is Oracle's reserved words, between spaces.
const reserved = " ACCESS ADD ALL ALTER AND ANY AS ASC AUDIT BETWEEN BY CHAR CHECK CLUSTER COLUMN COMMENT COMPRESS CONNECT CREATE" +
	" CURRENT DATE DECIMAL DEFAULT DELETE DESC DISTINCT DROP ELSE EXCLUSIVE EXISTS FILE FLOAT FOR FROM GRANT GROUP HAVING" +
	" IDENTIFIED IMMEDIATE IN INCREMENT INDEX INITIAL INSERT INTEGER INTERSECT INTO IS LEVEL LIKE LOCK LONG MAXEXTENTS MINUS" +
	" MLSLABEL MODE MODIFY NOAUDIT NOCOMPRESS NOT NOWAIT NULL NUMBER OF OFFLINE ON ONLINE OPTION OR ORDER PCTFREE PRIOR PUBLIC" +
	" RAW RENAME RESOURCE REVOKE ROW ROWID ROWNUM ROWS SELECT SESSION SET SHARE SIZE SMALLINT START SUCCESSFUL SYNONYM SYSDATE" +
	" TABLE THEN TO TRIGGER UID UNION UNIQUE UPDATE USER VALIDATE VALUES VARCHAR VARCHAR2 VIEW WHENEVER WHERE WITH "

// identifier quotes a name only where it must be.
func identifier(name string) string {
	if plain, _ := regexp.MatchString(`^[A-Z][A-Z0-9_$#]*$`, name); plain && !strings.Contains(reserved, " "+name+" ") {
		return name
	}
	return session.Quote(name)
}

func tableName(owner, name string) string { return identifier(owner) + "." + identifier(name) }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
