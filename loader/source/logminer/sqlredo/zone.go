package sqlredo

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

const offsetCure = "export again with TIME_ZONE = '+00:00' and NLS_TIMESTAMP_TZ_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'"

// place gives m the offset at which the clocks of a zone show it. For an hour
// that comes twice, only the abbreviation can tell which is meant.
func (m *moment) place(zone *time.Location, abbreviation []byte) error {
	m.offset, m.zoned = 0, true
	if zone == nil || zone == time.UTC {
		return nil
	}
	wall, found := m.wall(), 0
	var offsets [2]int
	var names [2]string
	for _, near := range [...]time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		name, actual := wall.Add(-time.Duration(offset) * time.Second).In(zone).Zone()
		if actual == offset && (found == 0 || found == 1 && offsets[0] != offset) {
			offsets[found], names[found] = offset, name
			found++
		}
	}
	switch {
	case found == 0:
		return change.Stopf("the time of day is one that the clocks of %s skip", zone).WithCure(offsetCure)
	case found == 1 || names[0] != names[1] && bytes.EqualFold(abbreviation, []byte(names[0])):
		m.offset = offsets[0]
	case names[0] != names[1] && bytes.EqualFold(abbreviation, []byte(names[1])):
		m.offset = offsets[1]
	default:
		return change.Stopf("the time of day comes twice in %s, when the clocks go back", zone).WithCure(offsetCure)
	}
	return nil
}

// localize turns a time of the session's zone into one of the database's.
func (m *moment) localize(session, database *time.Location) error {
	if !m.zoned {
		if session == database {
			return nil
		}
		if err := m.place(session, nil); err != nil {
			return err
		}
	}
	if database == nil {
		return m.move(0)
	}
	local := m.wall().Add(-time.Duration(m.offset) * time.Second).In(database)
	_, offset := local.Zone()
	// Stored bytes of an hour that comes twice are read as the second.
	if _, end := local.ZoneBounds(); !end.IsZero() && end.After(local) {
		if _, next := end.Zone(); end.Sub(local) <= time.Duration(offset-next)*time.Second {
			return errors.New("the time is in the first of two hours that the database's time zone cannot tell apart")
		}
	}
	return m.move(offset)
}

func (c *Converter) region(name []byte) (*time.Location, error) {
	if known, ok := c.regions.Load(string(name)); ok {
		return known.(*time.Location), nil
	}
	for _, spelling := range [...]string{string(name), regionSpelling(string(name)), strings.ToUpper(string(name))} {
		// "Local" would be the zone of this host.
		if zone, err := time.LoadLocation(spelling); err == nil && zone != time.Local {
			c.regions.Store(string(name), zone)
			return zone, nil
		}
	}
	return nil, change.Stopf("the value names a time zone region that is not known").WithCure(offsetCure)
}

// regionSpelling returns IANA's spelling of a name that Oracle prints in capitals.
func regionSpelling(name string) string {
	title := []byte(strings.ToLower(name))
	for i, c := range title {
		if isLetter(c) && (i == 0 || !isLetter(title[i-1])) {
			title[i] = c &^ 0x20
		}
	}
	return strings.NewReplacer(
		"Us/", "US/", "/Gmt", "/GMT", "/Utc", "/UTC", "/Uct", "/UCT", "/Act", "/ACT", "/Nsw", "/NSW", "/Lhi", "/LHI",
		"_Of_", "_of_", "_Es_", "_es_", "-Au-", "-au-", "Mcmurdo", "McMurdo", "Dumontdurville", "DumontDUrville",
		"Denoronha", "DeNoronha", "Easterisland", "EasterIsland", "Bajanorte", "BajaNorte", "Bajasur", "BajaSur",
		"Comodrivadavia", "ComodRivadavia", "Knox_In", "Knox_IN", "Gb-", "GB-",
	).Replace(string(title))
}
