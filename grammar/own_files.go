package grammar

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// usedPath is a file or folder that the loader reads or writes.
type usedPath struct {
	// path is absolute, and has no symbolic links.
	path string
	// info is nil while there is no such file.
	info fs.FileInfo
	what string
	// line is nil for a default, and value is then unset.
	line  *line
	value value
}

func newUsedPath(path, what string, l *line, field int) usedPath {
	u := usedPath{path: realPath(path), what: what}
	if u.info, _ = os.Stat(path); l != nil && !l.field(field).empty() {
		u.line, u.value = l, l.field(field)
	}
	return u
}

// realPath follows the links in as much of a path as exists, and a link to a file that is still to be made.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working folder, which the control file's own path has needed
	if found, err := filepath.EvalSymlinks(path); err == nil {
		return found
	} else if filepath.Dir(path) == path {
		return path
	}
	dir := realPath(filepath.Dir(path))
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		return target
	} else if err == nil {
		return filepath.Join(dir, target)
	}
	return filepath.Join(dir, filepath.Base(path))
}

func (u usedPath) is(other usedPath) bool {
	return u.path == other.path && u.path != os.DevNull || u.info != nil && u.info.Mode().IsRegular() && os.SameFile(u.info, other.info)
}

func (u usedPath) String() string {
	if u.line == nil {
		return u.what
	}
	return u.what + " at " + u.line.place().String()
}

// checkOwnFiles refuses a file that the loader would write for one purpose and use for another.
func (d *draft) checkOwnFiles() {
	written, folders, read := d.writtenFiles(), d.writtenFolders(), d.readFiles()
	for i, file := range written {
		others := slices.Concat(written[:i], folders, read)
		if at := slices.IndexFunc(others, file.is); at >= 0 {
			d.refuseShared(file, others[at])
		}
		for _, folder := range folders {
			if file.line != nil && filepath.Dir(file.path) == folder.path && folder.path != realPath(d.Dir) {
				d.note(file.line, file.value.from, "%s lies in %s, where the loader makes and removes files of its own", file.what, folder.what)
			}
		}
	}
	if names := d.outputNames(); names != nil {
		for _, file := range slices.Concat(written, read) {
			if names.MatchString(file.path) {
				output := d.line("output")
				d.note(output, output.field(1).from, "one of these files could get the name of %s; keep the two apart", file)
			}
		}
	}
}

// refuseShared blames the line of the file that is written, unless that one is a default.
func (d *draft) refuseShared(file, other usedPath) {
	blamed, rest := file, other
	if file.line == nil {
		blamed, rest = other, file
	}
	cure := "; give " + file.what + " a file of its own"
	if blamed.line == nil {
		d.general = append(d.general, Problem{At: Place{File: d.File}, Message: file.what + " is also " + other.what + cure})
	} else if len(blamed.line.mistakes) == 0 {
		blamed.line.fail(blamed.value.mistakef("%s is also %s%s", blamed.value, rest, cure))
	}
}

func (d *draft) writtenFiles() (files []usedPath) {
	switch output, l := d.Output, d.line("output"); {
	case l == nil:
	case output.Kind == OutputFile && output.File.Path != "-" && output.File.Pattern == "" && !output.File.Rolls():
		files = append(files, newUsedPath(output.File.Path, "the output", l, 1))
	case output.Kind == OutputSQL && output.SQL.Dialect == "sqlite":
		files = append(files, newUsedPath(output.SQL.Address, "the output", l, 1))
		for _, end := range []string{"-wal", "-shm", "-journal"} {
			files = append(files, newUsedPath(files[0].path+end, "a working file of SQLite", nil, 0))
		}
	}
	files = append(files, newUsedPath(d.Discards.Path, "the discard file", d.line("Discard"), 0))
	if d.Logging.Path != "" {
		files = append(files, newUsedPath(d.Logging.Path, "the log", d.line("Logging"), 2))
	}
	return files
}

func (d *draft) writtenFolders() []usedPath {
	folders := []usedPath{newUsedPath(d.State, "the state folder", d.line("State"), 0)}
	if d.Output.Kind == OutputQueue {
		folders = append(folders, newUsedPath(d.Output.Queue.Dir, "the queue", d.line("output"), 1))
	}
	return folders
}

func (d *draft) readFiles() (files []usedPath) {
	files = append(files, newUsedPath(d.File, "the control file", nil, 0))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(d.reading.replacements))) {
		files = append(files, newUsedPath(path, "the file of a ${file:...}", nil, 0))
	}
	if program := d.Output.API.Program; len(program) > 0 && filepath.IsAbs(program[0]) {
		files = append(files, newUsedPath(program[0], "the program", d.line("output"), 1))
	}
	for _, l := range d.lines {
		if l.directive == nil || len(l.mistakes) > 0 || slices.Contains([]string{"State", "Discard", "Logging", queueOutput}, l.directive.keywords) {
			continue
		}
		for i, f := range l.directive.fields {
			if f.path && i < len(l.args) && arg[string](l, i) != "" {
				files = append(files, newUsedPath(arg[string](l, i), "what "+l.directive.keywords+" reads", l, i))
			}
		}
	}
	return files
}

// outputNames matches the paths that an output's placeholders can give. It is nil without any.
func (d *draft) outputNames() *regexp.Regexp {
	file := d.Output.File
	if file.Pattern == "" || d.soundLine("output") == nil {
		return nil
	}
	forms := strings.NewReplacer(`\{schema\}`, `[^/.]+`, `\{table\}`, `[^/.]+`, `\{date\}`, `\d{4}-\d\d-\d\d`, `\{n\}`, `\d{8,}`)
	root := realPath(file.Path[:len(file.Path)-len(file.Pattern)])
	// A path that is not UTF-8 gives nil too.
	names, _ := regexp.Compile("^" + regexp.QuoteMeta(strings.TrimSuffix(root, "/")) + "/" + forms.Replace(regexp.QuoteMeta(file.Pattern)) + "$")
	return names
}
