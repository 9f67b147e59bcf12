package file

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// layout says what the files are called and what they hold. It is stored, so that
// the files of an earlier control file can be finished.
type layout struct {
	// Root is the last folder without a placeholder, and Pattern is the rest of the path.
	Root    string `json:"root"`
	Pattern string `json:"pattern"`
	// Rolls says that files are finished, and not appended to for ever.
	Rolls  bool   `json:"rolls,omitempty"`
	Format string `json:"format,omitempty"`
	// End is the document's tail.
	End string `json:"end,omitempty"`
}

// laterNumber stands for a number that the first file of each date goes without.
const laterNumber = "{_n}"

func newLayout(plan *grammar.Plan) layout {
	settings := plan.Output.File
	l := layout{Pattern: settings.Pattern, Rolls: settings.Rolls(), Format: format.Describe(plan.Output.Messages)}
	if l.Pattern == "" {
		l.Pattern = filepath.Base(settings.Path)
	}
	root := settings.Path
	for range strings.Count(l.Pattern, "/") + 1 {
		root = filepath.Dir(root)
	}
	l.Root = root
	// A path from the control file's folder lets that folder be moved.
	if below, err := filepath.Rel(plan.Dir, root); err == nil && filepath.IsLocal(below) {
		l.Root = below
	}
	switch {
	case !l.Rolls || l.has("{n}"):
	case settings.Rotates():
		l.Pattern = beforeExtension(l.Pattern, "_{n}")
	default:
		l.Pattern = beforeExtension(l.Pattern, laterNumber)
	}
	// A format that cannot do without a table has no tail.
	if document, err := format.NewDocument(newSpec(plan)); err == nil {
		l.End = string(document.Tail())
	}
	return l
}

func beforeExtension(pattern, text string) string {
	stem := pattern[:len(pattern)-len(compression(pattern))]
	if extension := filepath.Ext(stem); !strings.Contains(extension, "}") && extension != filepath.Base(stem) {
		stem = strings.TrimSuffix(stem, extension)
	}
	return stem + text + pattern[len(stem):]
}

func (l layout) has(placeholder string) bool { return strings.Contains(l.Pattern, placeholder) }
func (l layout) splits() bool                { return l.has("{schema}") || l.has("{table}") }
func (l layout) single() bool                { return !l.Rolls && !l.splits() }

// key names a map's series of files: it is the pattern with the table's names filled in.
func (l layout) key(m *change.Map) string {
	key := strings.ReplaceAll(l.Pattern, "{schema}", safeName(m.Source.Owner))
	return strings.ReplaceAll(key, "{table}", safeName(m.Target))
}

// share tells apart the maps that the pattern means to keep apart.
func (l layout) share(m *change.Map) string {
	switch {
	case l.has("{table}") && m.Named && !l.has("{schema}"):
		return m.Target
	case l.has("{table}"):
		return strings.TrimPrefix(m.Source.Owner+"."+m.Target, ".")
	case l.has("{schema}"):
		return m.Source.Owner
	}
	return ""
}

// merges reports whether a MapTable line sends a map to the file of another owner's.
func (l layout) merges(a, b *change.Map) bool {
	return (a.Named || b.Named) && a.Target == b.Target && !l.has("{schema}")
}

// describe gives a series the name that the operator sees.
func (l layout) describe(key string) string {
	if l.Rolls {
		key = strings.Replace(key, laterNumber, "", 1)
	}
	return "file " + filepath.Join(l.Root, key)
}

// name returns the final name of a series' newest file.
func (l layout) name(key string, s *series) string {
	if l.Rolls {
		n, later := fmt.Sprintf("%08d", s.N), ""
		if s.Date <= s.Latest {
			later = "_" + n
		}
		key = strings.NewReplacer("{n}", n, laterNumber, later, "{date}", s.Date).Replace(key)
	}
	return filepath.Join(l.Root, key)
}

// safeName escapes all that means something in a path or a pattern, and bounds the length.
func safeName(name string) string {
	const longest = 100
	var safe []byte
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$#", r) || r == '-' && len(safe) > 0 {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, b := range []byte(string(r)) {
			safe = fmt.Appendf(safe, "%%%02X", b)
		}
	}
	if len(safe) > longest {
		return shorten(string(safe), longest-1-digestSize) + "~" + digest(name)
	} else if len(safe) == 0 {
		return "_"
	}
	return string(safe)
}

func shorten(text string, size int) string {
	return strings.ToValidUTF8(text[:min(size, len(text))], "")
}

const digestSize = 16

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:digestSize] }

// fold gives names that a case-blind file system takes for one the same spelling.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// group sorts maps into their series, and refuses names that clash or cannot exist.
func (l layout) group(maps []*change.Map) (map[string][]*change.Map, error) {
	const longestName = 255
	groups, first := map[string][]*change.Map{}, map[string]*change.Map{}
	for _, m := range maps {
		key := l.key(m)
		if other := first[fold(key)]; other != nil && l.share(other) != l.share(m) && !l.merges(other, m) {
			return nil, change.Errorf(change.Misconfigured, "%s and %s would both go to %s, at least where the file system ignores case",
				other.Label(), m.Label(), l.describe(key)).
				WithCure("put {schema}.{table} in the path; if that does not tell them apart, give one another target with MapTable")
		}
		for name := range strings.SplitSeq(l.name(key, &series{Date: "2000-01-01", Latest: "2000-01-01"}), "/") {
			if len(name) > longestName {
				return nil, change.Errorf(change.Misconfigured, "%s would go to the name %s, which is longer than %d bytes", m.Label(), name, longestName).
					WithCure("shorten the output's path, or give its placeholders folders of their own")
			}
		}
		first[fold(key)], groups[key] = m, append(groups[key], m)
	}
	return groups, nil
}

// match is a file whose name fits the pattern.
type match struct {
	path, key, date string
	n               uint64
}

// matches lists the files that fit the pattern. root is the path of Root.
// Digits after a table's name may be its own or the file's number, so a file is listed for both readings.
func (l layout) matches(root string) ([]match, error) {
	long, err := l.matchesOf(root, `[^/.]+`)
	if err != nil || !l.Rolls {
		return long, err
	}
	short, err := l.matchesOf(root, `[^/.]+?`)
	return append(long, short...), err
}

func (l layout) matchesOf(root, name string) ([]match, error) {
	forms := map[string]string{"{schema}": name, "{table}": name, "{date}": `\d{4}-\d\d-\d\d`, "{n}": `\d{8,}`, laterNumber: `(?:_\d{8,})?`}
	placeholders := regexp.MustCompile(`\{(schema|table|date|_?n)\}`)
	found, texts := placeholders.FindAllString(l.Pattern, -1), placeholders.Split(l.Pattern, -1)
	texts[0] = strings.TrimSuffix(root, "/") + "/" + texts[0]
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
	glob, expression := escape(texts[0]), "^"
	for i, placeholder := range found {
		glob += "*" + escape(texts[i+1])
		expression += "(" + forms[placeholder] + ")" + regexp.QuoteMeta(texts[i+1])
	}
	form, err := regexp.Compile(expression + "$")
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(glob)
	var matches []match
	for _, path := range paths {
		values := form.FindStringSubmatch(strings.TrimPrefix(path, texts[0]))
		if values == nil {
			continue
		}
		m := match{path: path, key: l.Pattern[:strings.Index(l.Pattern, found[0])]}
		for i, placeholder := range found {
			value := values[i+1]
			switch placeholder {
			case "{date}":
				m.date, value = value, placeholder
			case "{n}", laterNumber:
				m.n, _ = strconv.ParseUint(strings.TrimPrefix(value, "_"), 10, 63) // 0 for none
				value = placeholder
			}
			m.key += value + texts[i+1]
		}
		matches = append(matches, m)
	}
	return matches, err
}
