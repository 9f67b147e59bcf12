package session

import (
	"context"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // without it go-ora gives a region's time a wrong offset on a host with no zone files

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const (
	rootContainer       = "CDB$ROOT"
	firstWithContainers = 12
	noSuchContainer     = 65011
	badLogin            = 1017
	containerQuery      = "SELECT SYS_CONTEXT('USERENV', 'CON_NAME'), SYS_CONTEXT('USERENV', 'CON_ID') FROM dual"
)

// Facts is what a database says of itself. The character sets and DatabaseZone
// are those of the tables' container, wherever the session is.
type Facts struct {
	Major   int
	Version string
	CDB     bool
	// InPDB says that this session is inside the PDB. For Mining, it means that CDB$ROOT is out of reach.
	InPDB bool
	// Container and PDB are those of the tables; 0 and empty in a non-CDB.
	Container uint16
	PDB       string
	Name      string
	DBID      uint32

	Charset, NationalCharset string
	DatabaseZone             *time.Location
	// HostZone is oracle~timezone, or else the offset that SYSTIMESTAMP had at the login.
	HostZone *time.Location
}

// settle reads the facts, moves to the container and fixes the forms of literals.
func (s *Session) settle(ctx context.Context, oracle grammar.Oracle, where Where, downstream bool) error {
	if err := s.identify(ctx, oracle); err != nil {
		return err
	}
	if s.facts.CDB && downstream {
		if err := s.stay(ctx); err != nil {
			return err
		}
	} else if s.facts.CDB {
		if err := s.enterPDB(ctx, strings.ToUpper(oracle.PDB)); err != nil {
			return err
		}
	}
	if err := s.readLocale(ctx, oracle.HostZone); err != nil {
		return err
	}
	if s.facts.CDB && where == Mining && !downstream {
		// A local user, and any user of a hosted database, is refused and mines in the PDB.
		err := s.Exec(ctx, "ALTER SESSION SET CONTAINER = "+rootContainer)
		if err != nil && (Code(err) == 0 || change.KindOf(err) == change.Passing) {
			return err
		}
		s.facts.InPDB = err != nil
	}
	for _, setting := range []string{
		"NLS_DATE_FORMAT = 'SYYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9' " +
			"NLS_TIMESTAMP_TZ_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM' NLS_NUMERIC_CHARACTERS = '.,' " +
			"NLS_CALENDAR = 'GREGORIAN' NLS_SORT = 'BINARY' NLS_COMP = 'BINARY'",
		"TIME_ZONE = '+00:00'",
	} {
		if err := s.Exec(ctx, "ALTER SESSION SET "+setting); err != nil {
			return fmt.Errorf("set the session's formats: %w", err)
		}
	}
	return nil
}

func (s *Session) identify(ctx context.Context, oracle grammar.Oracle) error {
	f := &s.facts
	row, err := s.one(ctx, "SELECT version FROM v$instance")
	if err != nil {
		return err
	}
	f.Version = Text(row[0])
	major, _, _ := strings.Cut(f.Version, ".")
	if f.Major, err = strconv.Atoi(major); err != nil {
		return change.Stopf("V$INSTANCE gives %q as the version, which does not begin with a number", f.Version)
	}
	query := "SELECT name, dbid, cdb FROM v$database"
	if f.Major < firstWithContainers {
		query = "SELECT name, dbid, 'NO' FROM v$database"
	}
	if row, err = s.one(ctx, query); err != nil {
		return err
	}
	f.Name, f.DBID, f.CDB = Text(row[0]), uint32(Uint(row[1])), Text(row[2]) == "YES"
	switch {
	case oracle.DBName != "" && !strings.EqualFold(oracle.DBName, f.Name):
		return change.Errorf(change.Misconfigured, "oracle~dbname is %s, but oracle~connect reaches the database %s", oracle.DBName, f.Name).
			WithCure("correct one of them; oracle~dbname is NAME in V$DATABASE, not a service or a PDB")
	case oracle.PDB != "" && !f.CDB:
		return change.Errorf(change.Misconfigured, "oracle~pdb is %s, but %s is not a container database", oracle.PDB, f.Name).
			WithCure("remove oracle~pdb")
	}
	return nil
}

// enterPDB moves to the named PDB. Without a name, the login must have landed in one.
func (s *Session) enterPDB(ctx context.Context, name string) error {
	row, err := s.one(ctx, containerQuery)
	if err != nil {
		return err
	}
	if name != "" && !strings.EqualFold(name, Text(row[0])) {
		err := s.Exec(ctx, "ALTER SESSION SET CONTAINER = "+name)
		if Code(err) == noSuchContainer {
			return s.choosePDB(ctx, fmt.Sprintf("%s has no pluggable database %s", s.facts.Name, name))
		} else if err != nil {
			return fmt.Errorf("enter the pluggable database %s: %w", name, err)
		}
		if row, err = s.one(ctx, containerQuery); err != nil {
			return err
		}
	}
	if Text(row[0]) == rootContainer {
		return s.choosePDB(ctx, fmt.Sprintf("%s is a container database, and oracle~pdb does not name the PDB of the tables", s.facts.Name))
	}
	s.facts.InPDB, s.facts.PDB, s.facts.Container = true, Text(row[0]), uint16(Uint(row[1]))
	return nil
}

// choosePDB returns the error for a missing or wrong oracle~pdb.
func (s *Session) choosePDB(ctx context.Context, cause string) error {
	var names []string
	// Containers 1 and 2 are the root and the seed.
	err := s.Query(ctx, "SELECT name FROM v$containers WHERE con_id > 2 ORDER BY name", nil, func(row []driver.Value) error {
		names = append(names, Text(row[0]))
		return nil
	})
	failure := change.Errorf(change.Misconfigured, "%s", cause)
	if err != nil || len(names) == 0 {
		return failure.WithCure("set oracle~pdb; this user can see no PDB in V$CONTAINERS, so %s", grantCure)
	}
	return failure.WithCure("set oracle~pdb to one of: %s", strings.Join(names, ", "))
}

func (s *Session) readLocale(ctx context.Context, hostZone *time.Location) error {
	f := &s.facts
	row, err := s.one(ctx, "SELECT c.value, n.value, DBTIMEZONE, SYSTIMESTAMP FROM nls_database_parameters c "+
		"JOIN nls_database_parameters n ON n.parameter = 'NLS_NCHAR_CHARACTERSET' WHERE c.parameter = 'NLS_CHARACTERSET'")
	if err != nil {
		return err
	}
	f.Charset, f.NationalCharset = Text(row[0]), Text(row[1])
	if f.DatabaseZone, err = parseZone(Text(row[2])); err != nil {
		return change.Stopf("DBTIMEZONE is %q, which is neither an offset nor a known region: %w", Text(row[2]), err)
	}
	if f.HostZone = hostZone; hostZone == nil {
		now, ok := row[3].(time.Time)
		if !ok {
			return change.Stopf("SYSTIMESTAMP gives %q, which is not a time", Text(row[3])).WithCure("set oracle~timezone")
		}
		f.HostZone = offsetOf(now)
	}
	return nil
}

// WarnOfOffset says that a zone which the control file does not name is known only by one offset. Oracle does not
// tell the host's region. An offset of zero passes, as most such hosts keep UTC all year.
func WarnOfOffset(oracle grammar.Oracle, assumed *time.Location) {
	if oracle.HostZone != nil || assumed == nil {
		return
	}
	now := time.Now().In(assumed)
	if _, offset := now.Zone(); offset != 0 {
		slog.Warn(fmt.Sprintf("the database host's clock is taken to stay at UTC%s, so commit times across a change of summer time are an hour off; "+
			"name its zone, as in oracle~timezone~Europe/Madrid or oracle~timezone~%[1]s", now.Format("-07:00")))
	}
}

func parseZone(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		return offsetOf(t), nil
	}
	return time.LoadLocation(name)
}

func offsetOf(t time.Time) *time.Location {
	if _, offset := t.Zone(); offset != 0 {
		return time.FixedZone(t.Format("-07:00"), offset)
	}
	return time.UTC
}

// one returns the row of a query that has exactly one.
func (s *Session) one(ctx context.Context, query string) ([]driver.Value, error) {
	var rows [][]driver.Value
	err := s.Query(ctx, query, nil, func(row []driver.Value) error {
		rows = append(rows, slices.Clone(row))
		return nil
	})
	if err == nil && len(rows) != 1 {
		err = change.Stopf("got %d rows in place of one", len(rows))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	return rows[0], nil
}
