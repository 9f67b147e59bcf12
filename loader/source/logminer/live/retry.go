package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/oracle/session"
)

// logTries is how often a log that is missing or unreadable is looked for.
const logTries = 6

// doubtful is a stop that a moment may still cure, as with a log that is not registered yet.
type doubtful struct{ error }

func (d doubtful) Unwrap() error { return d.error }

// retry repeats work after a passing fault as Input_Failure says, and a few times after a doubtful one.
func (s *Source) retry(ctx context.Context, work func() error) error {
	policy := s.plan.InputFailure
	passing, wait := 0, policy.Wait
	doubts := 0
	for {
		err := work()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		cause := change.Headline(err)
		pauseFor := wait
		switch _, inDoubt := errors.AsType[doubtful](err); {
		case inDoubt:
			if doubts++; doubts >= logTries {
				return err
			}
			pauseFor = s.tuning.logWait << (doubts - 1)
			slog.Warn(fmt.Sprintf("%s; looking again in %s", cause, pauseFor))
		case change.KindOf(err) == change.Passing:
			if passing++; passing >= policy.Tries {
				return fmt.Errorf("giving up after try %d: %w", passing, err)
			}
			slog.Warn(fmt.Sprintf("%s; try %d follows in %s", cause, passing+1, wait))
			wait = min(2*wait, max(time.Minute, policy.Wait))
		default:
			return err
		}
		monitor.CountRetry(ctx)
		if err := change.Pause(ctx, pauseFor); err != nil {
			return err
		}
	}
}

const skipCure = `bring the selected tables up to date by other means as of a later SCN N, and run "redoload position FILE --set-scn N"; ` +
	`or load them again after "redoload position FILE --reset"`

// unreadable reports whether an error is about one copy of a log, so that another may serve.
func unreadable(err error) bool {
	switch session.Code(err) {
	case 308, 1284, 1285, 1343:
		return true
	}
	return false
}

func outOfMemory(err error) bool { return session.Code(err) == 4030 || session.Code(err) == 4036 }

// explain gives an error of DBMS_LOGMNR or its view the kind and the cure that go with its code.
func explain(err error, w window) error {
	wrap := func(k change.Kind) *change.Error {
		return change.Errorf(k, "mine SCN %d to %d: %w", w.start, w.end, err)
	}
	switch code := session.Code(err); code {
	case 310, 334, 1368:
		return wrap(change.Passing).WithCure("an online log was reused while it was read; give the database more or larger online logs")
	case 1013, 1306, 4030, 4036:
		return wrap(change.Passing)
	case 16331:
		return wrap(change.Passing).WithCure("open each pluggable database that has redo in this range: " +
			"ALTER PLUGGABLE DATABASE ALL OPEN; ALTER PLUGGABLE DATABASE ALL SAVE STATE;")
	case 308, 1284, 1285, 1291, 1292, 1343:
		return doubtful{wrap(change.Stop).WithCure("restore the logs with RMAN: CROSSCHECK ARCHIVELOG ALL; "+
			"RESTORE ARCHIVELOG FROM SCN %d UNTIL SCN %d;\n  if they are lost for good, %s", w.start, w.end, skipCure)}
	case 1289, 1327, 1333, 1371:
		return doubtful{wrap(change.Stop)}
	case 1287, 1295, 1299, 1324:
		return wrap(change.Stop).WithCure("LogMiner refuses logs from before the RESETLOGS. If no selected table changed in them after the "+
			`position, run "redoload position FILE --accept --set-scn N", with N one below RESETLOGS_CHANGE# in V$DATABASE;`+
			"\n  otherwise %s", strings.Replace(skipCure, "--set-scn", "--accept --set-scn", 1))
	case 1300:
		return wrap(change.Stop).WithCure("connect to a database that is open for writing")
	case 942, 1031:
		return wrap(change.Stop).WithCure(`give the user the grants that "redoload script FILE source" prints`)
	case 600:
		if text := err.Error(); strings.Contains(text, "krvrdccs10") || strings.Contains(text, "krvrdccs30") || strings.Contains(text, "krvrdGetUID") {
			return doubtful{wrap(change.Stop)}
		}
	case 0:
		return err
	}
	return wrap(change.KindOf(err))
}
