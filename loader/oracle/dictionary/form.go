package dictionary

import (
	"fmt"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// TableForm is a table as JSON, in a saved dictionary and beside a position.
// Every later release must read it: add fields, and change none.
type TableForm struct {
	Owner          string       `json:"owner"`
	Name           string       `json:"name"`
	Columns        []columnForm `json:"columns"`
	Key            []int        `json:"key,omitempty"`
	Constraint     keyForm      `json:"constraint,omitzero"`
	Stored         []int        `json:"stored,omitempty"`
	Unused         []int        `json:"unused,omitempty"`
	UnusedLong     bool         `json:"unused_long,omitempty"`
	Virtual        []string     `json:"virtual,omitempty"`
	Objects        []uint32     `json:"objects,omitempty"`
	DataObjects    []uint32     `json:"data_objects,omitempty"`
	Partitioned    bool         `json:"partitioned,omitempty"`
	IndexOrganized bool         `json:"index_organized,omitempty"`
	RowMovement    bool         `json:"row_movement,omitempty"`
	Cluster        string       `json:"cluster,omitempty"`
	Obstacle       string       `json:"obstacle,omitempty"`
	LOBs           []LOBSegment `json:"lobs,omitempty"`
	OwnerID        uint32       `json:"owner_id,omitempty"`
	// OfColumns and Further tell the obstacles that lie in one column from the others.
	OfColumns []refusalForm `json:"column_obstacles,omitempty"`
	Further   string        `json:"further_obstacle,omitempty"`
}

type refusalForm struct {
	Column int    `json:"column"`
	Has    string `json:"has"`
}

type columnForm struct {
	Name      string         `json:"name"`
	Type      string         `json:"type"`
	Declared  string         `json:"declared,omitempty"`
	Length    int            `json:"length,omitempty"`
	Precision int            `json:"precision,omitempty"`
	Scale     int            `json:"scale,omitempty"`
	NotNull   bool           `json:"not_null,omitempty"`
	Charset   change.Charset `json:"charset,omitempty"`
	Zone      string         `json:"zone,omitempty"`
}

type keyForm struct {
	Name     string   `json:"name,omitempty"`
	Columns  []string `json:"columns,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	Unique   bool     `json:"unique,omitempty"`
	AnyName  bool     `json:"any_name,omitempty"`
}

// SettingsForm is Settings as JSON, under the same rule as TableForm.
type SettingsForm struct {
	Charset         string `json:"charset,omitempty"`
	NationalCharset string `json:"national_charset,omitempty"`
	Zone            string `json:"dbtimezone,omitempty"`
}

// Form returns the table's stored form.
func (t *Table) Form() TableForm {
	f := TableForm{
		Owner: t.Owner, Name: t.Name, Key: t.Key, Constraint: keyForm(t.Constraint),
		Stored: t.Stored, Unused: t.Unused, UnusedLong: t.UnusedLong, Virtual: t.Virtual,
		Objects: t.Objects, DataObjects: t.DataObjects, Partitioned: t.Partitioned,
		IndexOrganized: t.IndexOrganized, RowMovement: t.RowMovement, Cluster: t.Cluster, Obstacle: t.Obstacle,
		LOBs: t.LOBs, OwnerID: t.OwnerID,
	}
	for _, r := range t.ofColumns {
		f.OfColumns, f.Further = append(f.OfColumns, refusalForm(r)), t.further
	}
	words := change.TypeNames()
	for _, c := range t.Columns {
		f.Columns = append(f.Columns,
			columnForm{c.Name, words[c.Type], c.Declared, c.Length, c.Precision, c.Scale, c.NotNull, c.Charset, zoneName(c.Zone)})
	}
	return f
}

// Table returns what Form stored, or says how the form contradicts itself.
func (f TableForm) Table(settings Settings) (*Table, error) {
	t := &Table{
		Table:      change.Table{Owner: f.Owner, Name: f.Name, Key: f.Key, Objects: f.Objects},
		Constraint: ddl.Key(f.Constraint), Stored: f.Stored, Unused: f.Unused, UnusedLong: f.UnusedLong, Virtual: f.Virtual,
		DataObjects: f.DataObjects, Partitioned: f.Partitioned, IndexOrganized: f.IndexOrganized,
		RowMovement: f.RowMovement, Cluster: f.Cluster, Obstacle: f.Obstacle, Settings: settings,
		LOBs: f.LOBs, OwnerID: f.OwnerID, further: f.Further,
	}
	for _, r := range f.OfColumns {
		if t.ofColumns = append(t.ofColumns, Refusal(r)); r.Column < 0 || r.Column >= len(f.Columns) {
			return nil, fmt.Errorf("the table %q refers to a column that it lacks", t.FullName())
		}
	}
	words := change.TypeNames()
	for _, c := range f.Columns {
		kind := slices.Index(words, c.Type)
		if kind < 0 {
			return nil, fmt.Errorf("the column %s of %s has the unknown type %q", c.Name, t.FullName(), c.Type)
		}
		column := change.Column{Name: c.Name, Type: change.Type(kind), Declared: c.Declared, Length: c.Length,
			Precision: c.Precision, Scale: c.Scale, NotNull: c.NotNull, Charset: c.Charset}
		if c.Zone != "" {
			var err error
			if column.Zone = settings.Zone; c.Zone != zoneName(settings.Zone) {
				column.Zone, err = decode.ParseZone(c.Zone)
			}
			if err != nil {
				return nil, fmt.Errorf("the column %s of %s: %w", c.Name, t.FullName(), err)
			}
		}
		t.Columns = append(t.Columns, column)
	}
	if f.Name == "" || outside(f.Key, 0, len(f.Columns)) || outside(f.Stored, -1, len(f.Columns)) || outside(f.Unused, 0, len(f.Stored)) {
		return nil, fmt.Errorf("the table %q has no name, or refers to a column that it lacks", t.FullName())
	}
	return t, nil
}

func outside(indexes []int, least, end int) bool {
	return slices.ContainsFunc(indexes, func(i int) bool { return i < least || i >= end })
}

// Form returns the settings' stored form.
func (s Settings) Form() SettingsForm {
	return SettingsForm{s.Charset, s.NationalCharset, zoneName(s.Zone)}
}

// Settings returns what Form stored.
func (f SettingsForm) Settings() (settings Settings, err error) {
	settings = Settings{Charset: f.Charset, NationalCharset: f.NationalCharset}
	if f.Zone != "" {
		settings.Zone, err = decode.ParseZone(f.Zone)
	}
	return settings, err
}

// zoneName is what decode.ParseZone reads: a region's name, or else the offset.
func zoneName(zone *time.Location) string {
	if zone == nil {
		return ""
	}
	at := time.Unix(0, 0).In(zone)
	if start, end := at.ZoneBounds(); start.IsZero() && end.IsZero() && zone.String() != "UTC" {
		return at.Format("-07:00")
	}
	return zone.String()
}
