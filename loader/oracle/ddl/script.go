package ddl

import "strings"

const sqlPlusPrompt = "SQL>"

// statement returns the tokens of the next statement, or nil after the last.
// A statement ends at a semicolon, at a line that holds only a slash, or where
// the next one plainly begins, since DBMS_METADATA writes no terminators.
func (s *scanner) statement() []token {
	if !s.skipToStatement() {
		return nil
	}
	block := s.atBlock()
	tokens := []token{s.next()}
	for depth := 0; ; {
		s.skipSpace()
		before := *s
		t := s.next()
		opensLine := t.line > before.lastLine
		switch {
		case t.kind == end, t.is(";") && !block, t.is("/") && opensLine && s.atLineEnd():
			return tokens
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.kind != word, depth == 0 && listsPrivileges(tokens[len(tokens)-1]):
		case t.is("CREATE", "ALTER", "DROP") && before.atTableStatement(),
			!block && depth == 0 && before.atOtherStatement(t, opensLine):
			*s = before
			return tokens
		}
		tokens = keep(tokens, t)
	}
}

func (s *scanner) atLineEnd() bool {
	rest, _, _ := strings.Cut(s.restOfLine(), "--")
	return strings.TrimSpace(rest) == ""
}

// listsPrivileges reports whether CREATE TABLE after this token is the name of a right.
func listsPrivileges(previous token) bool {
	return previous.is(",", "GRANT", "REVOKE", "AUDIT", "NOAUDIT", "PRIVILEGES", "ACTIONS")
}

// skipToStatement passes over the lines that no SQL verb opens: SQL*Plus
// commands and the headings of a spool, which may hold a lone quote.
func (s *scanner) skipToStatement() bool {
	for s.skipSpace(); s.rest != ""; s.skipSpace() {
		switch {
		case strings.HasPrefix(s.rest, sqlPlusPrompt):
			s.advance(len(sqlPlusPrompt))
		case s.rest[0] == ';' || s.rest[0] == '"':
			// Some tools put a quote before each statement that they export.
			s.advance(1)
		case isVerb(s.word()):
			return true
		default:
			s.skipCommand()
		}
	}
	return false
}

// skipCommand passes over a line, or only up to its semicolon, as in "COMMIT; ALTER ...".
func (s *scanner) skipCommand() {
	if !s.word().is("PROMPT", "PRO", "REM", "REMARK") {
		bare, _, _ := strings.Cut(s.rest[:spanTo(s.rest, "\n;'\"")], "--")
		// A statement behind a prompt or a line number must not vanish with the line.
		if upper := strings.ToUpper(bare); strings.Contains(upper, "CREATE TABLE") || strings.Contains(upper, "ALTER TABLE") {
			s.err, s.rest = &Error{s.line, "text that is not SQL stands before a statement on a table"}, ""
			return
		}
		if s.advance(len(bare)); strings.HasPrefix(s.rest, ";") {
			return
		}
	}
	s.advance(len(s.restOfLine()))
}

// atBlock reports whether PL/SQL begins here, in which a semicolon ends nothing.
func (s *scanner) atBlock() bool {
	ahead := *s
	t := ahead.next()
	if !t.is("CREATE") {
		return t.is("BEGIN", "DECLARE")
	}
	for t.is("CREATE", "OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE") {
		t = ahead.next()
	}
	return t.is("FUNCTION", "PROCEDURE", "PACKAGE", "TRIGGER", "TYPE")
}

// atTableStatement reports whether a statement about tables begins here. Even
// PL/SQL cannot hold one outside quotes.
func (s *scanner) atTableStatement() bool {
	ahead := *s
	verb, t := ahead.next(), ahead.next()
	for isTableModifier(t) {
		t = ahead.next()
	}
	return t.is("TABLE") || verb.is("ALTER") && t.is("SESSION")
}

// atOtherStatement reports whether first, the next token, cannot go on with an SQL statement.
func (s *scanner) atOtherStatement(first token, opensLine bool) bool {
	return first.is("CREATE", "ALTER", "GRANT") ||
		opensLine && (first.is("COMMENT", "BEGIN", "DECLARE", "PROMPT", "REM") || strings.HasPrefix(s.rest, sqlPlusPrompt))
}

func isTableModifier(t token) bool {
	return t.is("GLOBAL", "PRIVATE", "TEMPORARY", "SHARDED", "DUPLICATED", "IMMUTABLE", "BLOCKCHAIN", "OR", "REPLACE")
}

func isVerb(t token) bool {
	return t.is("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "COMMENT", "GRANT", "REVOKE", "AUDIT", "NOAUDIT", "ANALYZE",
		"PURGE", "FLASHBACK", "SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "BEGIN", "DECLARE",
		"ASSOCIATE", "DISASSOCIATE", "LOCK")
}
