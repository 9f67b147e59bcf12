package grammar

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// replace returns the text that a ${...} stands for, or nothing after a mistake.
func (l *line) replace(token lexer.Token) string {
	if l.file.size > maxTotalSize || len(l.mistakes) > maxProblems {
		return ""
	}
	text, wrong := lookUp(l.file, token)
	if err := l.file.take(text); err != nil {
		wrong = mistakef(token.Pos.Offset, "cannot make this replacement: %v", err)
	}
	l.fail(wrong)
	return text
}

func lookUp(file *source, token lexer.Token) (string, *mistake) {
	offset := token.Pos.Offset
	inside, closed := strings.CutSuffix(token.Value[len("${"):], "}")
	if !closed {
		return "", mistakef(offset, "this ${ is not closed with }")
	}
	if strings.Contains(inside, "${") {
		return "", mistakef(offset, "a ${...} cannot hold another; write plain text in it")
	}
	if path, ok := strings.CutPrefix(inside, "file:"); ok && strings.TrimSpace(path) != "" {
		text, err := file.contentOf(strings.TrimSpace(path))
		if err != nil {
			return "", mistakef(offset, "cannot read the file that this ${file:...} names: %v", err)
		}
		return text, nil
	}
	name, fallback, hasFallback := strings.Cut(inside, ":-")
	if !isVariableName(name) {
		return "", mistakef(offset, "this is not a replacement; write ${NAME}, ${NAME:-default} or ${file:PATH}")
	}
	text, set := os.LookupEnv(name)
	switch {
	case text == "" && hasFallback:
		return fallback, nil
	case !set:
		return "", mistakef(offset, "the environment variable %s is not set; set it, or write ${%[1]s:-default}", name)
	}
	return text, nil
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$'
	})
}

// contentOf returns a file's text without the line breaks that editors put at its end.
func (s *source) contentOf(path string) (string, error) {
	path, err := s.resolve(path)
	if err != nil {
		return "", err
	}
	text, _, err := readText(path)
	if err != nil {
		return "", err
	}
	if s.replacements = append(s.replacements, path); strings.ContainsRune(text, utf8.RuneError) {
		return "", errors.New("it is not valid UTF-8; " + saveAsUTF8)
	}
	return strings.TrimRight(text, "\r\n"), nil
}

// resolve returns the absolute form of a path that s names.
func (s *source) resolve(path string) (string, error) {
	var name, rest, literal string
	if below, rooted := strings.CutPrefix(path, "/"); rooted {
		name, rest, _ = strings.Cut(below, "/")
		literal = "/" + name
	} else if before, after, found := strings.Cut(path, ":"); found {
		name, rest = before, after
		first, _, _ := strings.Cut(path, "/")
		literal = filepath.Join(s.dir, first)
	}
	if isVariableName(name) && missing(literal) {
		folder, err := logicalName(name)
		if err != nil {
			return "", err
		}
		if folder != "" {
			path = filepath.Join(folder, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(s.dir, path), nil
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// logicalName returns the value of the variable of that name in any case, or "".
func logicalName(name string) (string, error) {
	if folder := os.Getenv(name); folder != "" {
		return folder, nil
	}
	var folders []string
	for _, entry := range os.Environ() {
		key, folder, _ := strings.Cut(entry, "=")
		if strings.EqualFold(key, name) && folder != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) > 1 {
		return "", errors.New("its logical name fits several environment variables that differ only in case; spell it as one of them")
	}
	return strings.Join(folders, ""), nil
}
