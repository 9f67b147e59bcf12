package grammar

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
)

// Resolve returns the absolute form of a path in the property's value, by the control file's rule.
func (p Property) Resolve(path string) (string, error) {
	return (&source{dir: p.Dir}).resolve(path)
}

// ReadJava returns the lines of a Java properties file, with values trimmed as Kafka trims them.
// A name may be any text, even a stray piece of a secret.
func ReadJava(file Path) ([]Property, error) {
	text, err := javaText(file.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read this properties file: %w", file.At, err)
	}
	// The library gives no line numbers and hides a repeated name, so it gets one entry at a time.
	var all []Property
	library := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	escapes := regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i := 0; i < len(lines); i++ {
		const blanks = " \t\f"
		at, entry := Place{File: file.Path, Line: i + 1, Column: 1}, strings.TrimLeft(lines[i], blanks)
		if entry == "" || entry[0] == '#' || entry[0] == '!' {
			continue
		}
		var before strings.Builder
		for (len(entry)-len(strings.TrimRight(entry, `\`)))%2 == 1 {
			before.WriteString(entry[:len(entry)-1])
			if entry, i = "", i+1; i < len(lines) {
				entry = strings.TrimLeft(lines[i], blanks)
			}
		}
		read, err := library.LoadBytes([]byte(escapes.ReplaceAllStringFunc(before.String()+entry, joinSurrogates)))
		if err != nil { // it may quote the line
			return nil, fmt.Errorf(`%s: this line has no name, or a \u without four hex digits; write NAME=VALUE, and a backslash as \\`, at)
		}
		for name, value := range read.Map() {
			value = strings.TrimFunc(value, func(r rune) bool { return r <= ' ' })
			all = append(all, Property{Name: name, Value: value, At: at, Dir: filepath.Dir(file.Path)})
		}
	}
	return all, nil
}

// javaText reads ISO-8859-1, as Java does, unless a byte-order mark says UTF-8.
func javaText(path string) (string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it holds zero bytes, so it is not text, or is UTF-16; save it as ISO-8859-1")
	}
	if text, marked := strings.CutPrefix(string(data), "\ufeff"); marked {
		return text, nil
	}
	return charmap.ISO8859_1.NewDecoder().String(string(data))
}

// joinSurrogates spells out a character that takes two \u escapes, which the library would spoil.
func joinSurrogates(escape string) string {
	if escape == `\\` {
		return escape
	}
	high, _ := strconv.ParseUint(escape[2:6], 16, 16)
	low, _ := strconv.ParseUint(escape[8:], 16, 16)
	return string(utf16.DecodeRune(rune(high), rune(low)))
}
