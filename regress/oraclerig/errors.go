package oraclerig

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// ora returns an ORA- error with its usual message, and the details after it.
func ora(code int, details ...string) error {
	message, known := map[int]string{
		308: "cannot open archived log", 310: "archived log contains another sequence",
		904: "invalid identifier", 909: "invalid number of arguments", 918: "column ambiguously defined",
		900: "invalid SQL statement", 911: "invalid character", 932: "inconsistent datatypes",
		933: "SQL command not properly ended", 942: "table or view does not exist", 923: "FROM keyword not found where expected",
		1006: "bind variable does not exist", 1008: "not all variables bound", 1013: "user requested cancel of current operation",
		1031: "insufficient privileges", 1281: "SCN range specified is invalid", 1283: "Options specified is invalid",
		1284: "file cannot be opened", 1287: "file is from a different database incarnation",
		1289: "cannot add duplicate logfile", 1291: "missing logfile", 1292: "no log file has been specified for the current LogMiner session",
		1295: "DB_ID mismatch between dictionary and logfiles",
		1306: "dbms_logmnr.start_logmnr() must be invoked before selecting from v$logmnr_contents",
		1307: "no LogMiner session is currently active", 1410: "invalid ROWID", 1465: "invalid hex number",
		1466: "unable to read data - table definition has changed", 1555: "snapshot too old",
		1722: "invalid number", 1795: "maximum number of expressions in a list is 1000",
		1861: "literal does not match format string", 2003: "invalid USERENV parameter",
		2248: "invalid option for ALTER SESSION", 3001: "unimplemented feature", 6550: "PL/SQL compilation error",
		8181: "specified number is not a valid system change number", 12514: "TNS:listener does not currently know of service requested",
		44609: "CONTINUOUS_MINE is desupported for use with DBMS_LOGMNR.START_LOGMNR",
		65011: "Pluggable database does not exist", 65040: "operation not allowed from within a pluggable database",
		65090: "operation only allowed in a container database",
	}[code]
	if !known {
		message = "the call failed"
	}
	return &tns.Error{Code: code, Text: strings.Join(append([]string{fmt.Sprintf("ORA-%05d", code), message}, details...), ": ")}
}

// unsupported refuses what may be good Oracle, but cannot be evaluated here.
func unsupported(what string) error { return ora(3001, "the stand-in does not evaluate "+what) }

func fromSQLite(err error) error {
	for part, code := range map[string]int{"no such table": 942, "no such column": 904, "ambiguous column": 918, "wrong number of arguments": 909} {
		if strings.Contains(err.Error(), part) {
			return ora(code, err.Error())
		}
	}
	return ora(933, err.Error())
}
