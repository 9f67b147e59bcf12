package preflight

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// CheckThreads fails unless the redo reader will wait for every thread that may write. named are those of redo~threads,
// which may leave out a thread that is closed.
func CheckThreads(ctx context.Context, s *session.Session, named []uint16) error {
	rows, err := query(ctx, s, "SELECT thread#, status FROM v$thread WHERE enabled <> 'DISABLED' ORDER BY thread#")
	if err != nil {
		return fmt.Errorf("read V$THREAD: %w", err)
	}
	var all, missing []string
	for _, row := range rows {
		all = append(all, row[0])
		listed := slices.ContainsFunc(named, func(n uint16) bool { return strconv.Itoa(int(n)) == row[0] })
		if len(named) == 0 && len(rows) > 1 || len(named) > 0 && !listed && row[1] == "OPEN" {
			missing = append(missing, row[0])
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return change.Stopf("preflight: redo~threads does not name the database's redo thread %s.\n"+
		"  cause: no log shows that another thread's logs are missing, so its commits would be lost.", strings.Join(missing, ", ")).
		WithCure("write redo~threads~%s, and give the logs of each; a thread that stays closed may be left out", strings.Join(all, ","))
}
