package grammar

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const fileRotate = "file~rotate"

func fileDirectives() []directive {
	return []directive{{
		keywords: fileRotate, with: fileOutput,
		fields:  []field{size(1).orNothing(), duration("AGE", time.Millisecond).orNothing()},
		meaning: "Ends a file when it has this size or this age, and goes on in the next. A path without `{n}` gets a number put in.",
		set: func(d *draft, l *line) {
			d.Output.File.RotateSize, d.Output.File.RotateAge = arg[int64](l, 0), arg[time.Duration](l, 1)
		},
	}}
}

func outputFile() field {
	return field{name: "PATH|-", read: func(v value) (any, *mistake) {
		path := v.text()
		if path == "-" {
			return path, nil
		}
		if strings.HasSuffix(path, "/") {
			return nil, v.mistakef("%s is a folder; name a file in it", v)
		}
		return resolvePath(v, path)
	}}
}

// Rotates reports whether a size or an age ends the files.
func (f File) Rotates() bool { return f.RotateSize > 0 || f.RotateAge > 0 }

// Rolls reports whether files are finished, and not appended to across runs.
func (f File) Rolls() bool {
	return f.Rotates() || strings.Contains(f.Pattern, "{n}") || strings.Contains(f.Pattern, "{date}")
}

func (d *draft) finishFile() {
	output, file := d.first["output"], &d.Output.File
	if l := d.line(fileRotate); l != nil && len(l.mistakes) == 0 {
		if file.Path == "-" {
			l.fail(mistakef(l.from, "standard output cannot be rotated; name a file, or remove this line"))
		} else if !file.Rotates() {
			l.fail(mistakef(l.from, "%s needs a size, an age or both, such as %[1]s~100MB~1h", fileRotate))
		}
	}
	if output == nil || len(output.mistakes) > 0 {
		return
	}
	// Only what the line itself says counts: the folder that it starts from may have braces too.
	v, placeholder := output.field(1), regexp.MustCompile(`(?i)\{(schema|table|date|n)\}`)
	written := filepath.Clean(v.text())
	if count, all := len(placeholder.FindAllString(written, -1)), placeholder.FindAllStringIndex(file.Path, -1); count > 0 && count <= len(all) {
		from := strings.LastIndex(file.Path[:all[len(all)-count][0]], "/") + 1
		file.Pattern = placeholder.ReplaceAllStringFunc(file.Path[from:], strings.ToLower)
	}
	const known = "{schema}, {table}, {date} and {n}"
	switch other := regexp.MustCompile(`\{[^{}/]*\}|[{}]`).FindString(placeholder.ReplaceAllString(written, "")); {
	case other == "":
	case file.Pattern != "" || file.Rotates():
		output.fail(v.mistakef("%s in the path is not a placeholder; there are %s", other, known))
	default:
		d.note(output, v.from, "%s is taken as part of the file's name; the placeholders are %s", other, known)
	}
}
