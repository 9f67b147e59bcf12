package oraclerig

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The options of DBMS_LOGMNR.
const (
	newList, addFile = 1, 3

	ddlTracking    = 8
	onlineCatalog  = 16
	noDelimiter    = 64
	continuousMine = 1024
	noRowID        = 2048
)

// mining is a session's list of logs, and its range once it has started.
type mining struct {
	files      []logFile
	started    bool
	start, end uint64
}

// call runs a block, after BEGIN, of calls to DBMS_LOGMNR with named arguments.
func (c *session) call(rest tokens) error {
	for !rest.take("END", ";") {
		rest.take("SYS", ".")
		if !rest.take("DBMS_LOGMNR", ".") {
			return unsupported("PL/SQL other than calls of DBMS_LOGMNR")
		}
		name, args := rest.next().text, map[string]any{}
		for more := rest.take("("); more; more = !rest.take(")") {
			if len(args) > 0 && !rest.take(",") || !rest.peek(1).is("=>") || rest.peek(2).kind != valueToken {
				return unsupported("an argument other than name => value")
			}
			args[rest[0].text], rest = rest[2].value, rest[3:]
		}
		if !rest.take(";") || len(rest) < 2 {
			return ora(6550)
		}
		if err := c.procedure(name, args); err != nil {
			return err
		}
	}
	return nil
}

func (c *session) procedure(name string, args map[string]any) error {
	parameters, known := map[string][]string{
		"ADD_LOGFILE": {"LOGFILENAME", "OPTIONS"}, "START_LOGMNR": {"STARTSCN", "ENDSCN", "OPTIONS"}, "END_LOGMNR": nil,
	}[name]
	if !known {
		return ora(6550, name)
	}
	numbers := map[string]uint64{}
	for parameter, value := range args {
		n, valid := whole(value)
		if !slices.Contains(parameters, parameter) || !valid && parameter != "LOGFILENAME" {
			return ora(6550, name, parameter)
		}
		numbers[parameter] = n
	}
	privilege := "LOGMINING"
	if c.server.options.Version < 12 {
		privilege = "SELECT ANY TRANSACTION"
	}
	switch {
	case !c.holds(privilege):
		return ora(1031)
	case name == "ADD_LOGFILE":
		return c.addLog(fmt.Sprint(args["LOGFILENAME"]), numbers["OPTIONS"])
	case name == "START_LOGMNR":
		return c.startMining(numbers["STARTSCN"], numbers["ENDSCN"], numbers["OPTIONS"])
	case len(c.mining.files) == 0:
		return ora(1307)
	}
	c.mining = mining{}
	return nil
}

func (c *session) addLog(path string, options uint64) error {
	switch {
	case c.inPDB():
		return ora(65040)
	case options == newList:
		c.mining = mining{}
	case options != addFile && options != 0:
		return ora(1283)
	}
	file, found := c.server.file(path)
	if !found {
		return ora(1284, path)
	}
	if len(c.mining.files) > 0 && c.mining.files[0].log.origin.dbid != file.log.origin.dbid {
		return ora(1295, path)
	}
	old := file.log.id < firstForeign && file.log.incarnation != c.server.incarnation.number && !c.server.options.MinesOldIncarnations
	if old || len(c.mining.files) > 0 && c.mining.files[0].log.incarnation != file.log.incarnation {
		return ora(1287, path)
	}
	if slices.ContainsFunc(c.mining.files, func(added logFile) bool { return added.log == file.log }) {
		return ora(1289, path)
	}
	c.mining.files = append(c.mining.files, file)
	return nil
}

func (c *session) startMining(start, end, options uint64) error {
	s := c.server
	c.mining.started = false
	foreign := len(c.mining.files) > 0 && c.mining.files[0].log.id >= firstForeign
	switch {
	case c.inPDB() && s.options.Version < 19:
		return ora(65040)
	case options&continuousMine != 0 && s.options.Version >= 19:
		return ora(44609)
	case options&ddlTracking != 0 && options&onlineCatalog != 0:
		return ora(1283)
	case foreign && options&onlineCatalog != 0:
		return ora(1295)
	case options != either[uint64](foreign, 0, onlineCatalog)+noDelimiter+noRowID:
		return unsupported(fmt.Sprint("the LogMiner options ", options))
	case !strings.HasSuffix(strings.ToUpper(c.settings["NLS_DATE_FORMAT"]), "YYYY-MM-DD HH24:MI:SS"):
		return unsupported("mining before the session has set NLS_DATE_FORMAT to [S]YYYY-MM-DD HH24:MI:SS")
	case end != 0 && end < start || c.inPDB() && start == 0:
		return ora(1281)
	case c.inPDB():
		c.mining.files = s.filesFrom(start)
	case len(c.mining.files) == 0:
		return ora(1292)
	}
	first, last := ^uint64(0), uint64(0)
	for _, file := range c.mining.files {
		first, last = min(first, file.log.first), max(last, s.lastSCN(file.log))
	}
	// The current log is open-ended, and may begin just after CURRENT_SCN.
	if start != 0 && (start < first || start > max(last, first)) {
		return ora(1291)
	}
	if end == 0 || end > last {
		end = last
	}
	c.mining.started, c.mining.start, c.mining.end = true, start, end
	return nil
}

// contents returns the query behind V$LOGMNR_CONTENTS.
func (c *session) contents(columns string) (string, error) {
	m := c.mining
	if !m.started {
		return "", ora(1306)
	}
	var logs []string
	for _, file := range m.files {
		switch now, found := c.server.file(file.path); {
		case !found:
			return "", ora(308, file.path)
		case now.log != file.log:
			return "", ora(310, file.path)
		}
		logs = append(logs, strconv.Itoa(file.log.id))
	}
	where := fmt.Sprintf("`$MERGE` >= %d AND SCN BETWEEN %[1]d AND %d AND `$LOG` IN (%s)", m.start, m.end, strings.Join(logs, ","))
	if c.inPDB() {
		where += fmt.Sprint(" AND SRC_CON_ID = ", c.container)
	}
	return "SELECT " + columns + " FROM " + contentsView + " WHERE " + where + " ORDER BY `$MERGE`, `$PLACE`", nil
}

// listLogs fills V$LOGMNR_LOGS with this session's.
func (c *session) listLogs() {
	s := c.server
	s.store.exec("DELETE FROM V$LOGMNR_LOGS")
	for _, file := range c.mining.files {
		l := file.log
		s.store.insert("V$LOGMNR_LOGS", fields{"LOG_ID": l.sequence, "FILENAME": file.path, "DB_ID": l.origin.dbid, "DB_NAME": l.origin.name,
			"RESET_SCN": l.origin.resetSCN, "THREAD_ID": l.thread, "THREAD_SQN": l.sequence, "LOW_SCN": l.first,
			"NEXT_SCN": s.nextChange(l), "STATUS": 0})
	}
}
