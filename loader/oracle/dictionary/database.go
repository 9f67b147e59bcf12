package dictionary

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Settings are what a column's definition takes from the database. An empty one has its default.
type Settings struct {
	Charset, NationalCharset string
	Zone                     *time.Location
}

// SettingsOf returns what the control file says.
func SettingsOf(oracle grammar.Oracle) Settings {
	return Settings{oracle.Charset, oracle.NationalCharset, oracle.DatabaseZone}
}

// DatabaseCharset returns the character set of names and of VARCHAR2.
func (s Settings) DatabaseCharset() change.Charset { return s.database().charsetID(false) }

func (s Settings) database() *database {
	return &database{charset: s.Charset, national: s.NationalCharset, zone: s.Zone}
}

func (db *database) settings() Settings { return Settings{db.charset, db.national, db.zone} }

// database is what all tables share. An empty setting takes its default, and
// the use of a default is noted.
type database struct {
	charset, national string
	zone              *time.Location

	assumedCharset, assumedNational, assumedZone bool
}

// settle brings the control file's settings and the files to agree.
func (d *Dictionary) settle(given grammar.Oracle, checkpoints []*checkpoint, saved []*savedFile) (*database, error) {
	db := SettingsOf(given).database()
	d.Container = given.Container
	var problems []error
	for _, name := range []string{given.Charset, given.NationalCharset} {
		if _, ok := decode.CharsetNamed(name); name != "" && !ok {
			problems = append(problems, misconfigured("the character set %s is not supported by this version", name).
				WithCure("give Oracle's name, such as AL32UTF8 or WE8MSWIN1252, as NLS_DATABASE_PARAMETERS shows it"))
		}
	}
	disagree := func(path grammar.Path, what string, here, there any) {
		problems = append(problems, misconfigured("%s: the %s is %v in %s, but %v in the control file or another dictionary",
			path.At, what, here, path.Path, there).
			WithCure("remove the oracle~ line, which this file makes needless, or use files of this database only"))
	}
	adopt := func(path grammar.Path, s Settings, container uint16, name string) {
		agree := func(what string, same bool, here, there any) {
			if !same {
				disagree(path, what, here, there)
			}
		}
		agree("character set", alike(db.charset, s.Charset), s.Charset, db.charset)
		agree("national character set", alike(db.national, s.NationalCharset), s.NationalCharset, db.national)
		agree("container", d.Container == 0 || d.Container == container, container, d.Container)
		agree("database time zone", db.zone == nil || s.Zone == nil || sameZone(db.zone, s.Zone), s.Zone, db.zone)
		agree("database", alike(d.Database, name), name, d.Database)
		db.charset, db.national, db.zone = cmp.Or(db.charset, s.Charset), cmp.Or(db.national, s.NationalCharset), cmp.Or(db.zone, s.Zone)
		d.Container, d.Database = container, name
	}
	for _, f := range saved {
		adopt(f.path, f.settings, f.Container, f.Database)
	}
	for i, c := range checkpoints {
		adopt(c.path, Settings{c.Charset, c.National, c.zone}, c.Container, cmp.Or(c.ContainerName, c.Context))
		if i > 0 && d.Resetlogs != c.Resetlogs {
			disagree(c.path, "resetlogs id", c.Resetlogs, d.Resetlogs)
		}
		d.Resetlogs, d.SCN = c.Resetlogs, max(d.SCN, c.SCN)
		d.Incarnations = nil
		for _, incarnation := range c.Incarnations {
			d.Incarnations = append(d.Incarnations, incarnation.Resetlogs)
		}
	}
	return db, errors.Join(problems...)
}

func alike(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }

// sameZone compares by offsets, since UTC and +00:00 are one zone.
func sameZone(a, b *time.Location) bool {
	for _, month := range []time.Month{time.January, time.July} {
		if !time.Date(2025, month, 1, 0, 0, 0, 0, a).Equal(time.Date(2025, month, 1, 0, 0, 0, 0, b)) {
			return false
		}
	}
	return true
}

// charsetID is 0 for a set that cannot be decoded.
func (db *database) charsetID(national bool) change.Charset {
	name, standard, assumed := db.charset, change.AL32UTF8, &db.assumedCharset
	if national {
		name, standard, assumed = db.national, change.AL16UTF16, &db.assumedNational
	}
	if name == "" {
		*assumed = true
		return standard
	}
	id, _ := decode.CharsetNamed(name)
	return id
}

func (db *database) timeZone() *time.Location {
	db.assumedZone = db.zone == nil
	return db.zone
}

func (db *database) assumptions() []string {
	var assumed []string
	note := func(taken bool, what, directive string) {
		if taken {
			assumed = append(assumed, fmt.Sprintf("%s; %s sets another", what, directive))
		}
	}
	note(db.assumedCharset, "the character set is AL32UTF8", "oracle~charset")
	note(db.assumedNational, "the national character set is AL16UTF16", "the second field of oracle~charset")
	note(db.assumedZone, "DBTIMEZONE is UTC", "oracle~dbtimezone")
	return assumed
}
