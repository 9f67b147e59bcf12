package dictionary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const (
	savedMark = "redoload_dictionary"
	// savedFormat rises whenever an older program would go wrong by ignoring something.
	savedFormat = 1
)

// savedFile is what "redoload dictionary" writes. Every later release must read it.
type savedFile struct {
	Format    int    `json:"redoload_dictionary"`
	Database  string `json:"database"`
	Container uint16 `json:"container"`
	SettingsForm
	Tables []TableForm `json:"tables"`

	path     grammar.Path
	settings Settings
	tables   []*Table
}

// Save writes a file that Load reads.
func Save(w io.Writer, database string, container uint16, settings Settings, tables []*Table) error {
	f := savedFile{Format: savedFormat, Database: database, Container: container, SettingsForm: settings.Form()}
	for _, t := range tables {
		f.Tables = append(f.Tables, t.Form())
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(f); err != nil {
		return fmt.Errorf("write the dictionary: %w", err)
	}
	return nil
}

// CheckReplaceable refuses a path that holds a saved dictionary of a newer format.
func CheckReplaceable(path string) error {
	var stated struct {
		Format int `json:"redoload_dictionary"`
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		content, _ := readFile(grammar.Path{Path: path})
		_ = json.Unmarshal(content, &stated) // all else may be replaced
	}
	if stated.Format > savedFormat {
		return change.Newer(path, stated.Format, savedFormat)
	}
	return nil
}

// isSaved looks for the mark as a key, which a tool that sorts keys may have moved.
func isSaved(content []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) && bytes.Contains(content, []byte(`"`+savedMark+`":`))
}

func parseSaved(path grammar.Path, content []byte) (*savedFile, error) {
	f := &savedFile{path: path}
	err := json.Unmarshal(content, f)
	if f.Format > savedFormat {
		newer := change.Newer(fmt.Sprintf("%s: %s", path.At, path.Path), f.Format, savedFormat)
		newer.Kind = change.Misconfigured
		return nil, newer
	}
	if err == nil {
		err = f.decode()
	}
	if err != nil {
		return nil, misconfigured("%s: the saved dictionary %s is damaged: %w", path.At, path.Path, err).
			WithCure("save it again with redoload dictionary, from a control file that has a connection")
	}
	return f, nil
}

func (f *savedFile) decode() (err error) {
	if f.settings, err = f.Settings(); err != nil {
		return err
	}
	for _, form := range f.Tables {
		t, err := form.Table(f.settings)
		if err != nil {
			return err
		}
		if len(t.Columns) == 0 || t.Stored == nil && t.Obstacle == "" {
			return errors.New("it lacks the columns of " + t.FullName())
		}
		t.Defined, f.tables = f.path.Path, append(f.tables, t)
	}
	return nil
}
