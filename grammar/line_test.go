package grammar

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFieldText(t *testing.T) {
	inFolder(t)
	write(t, "secrets/kafka", "\ufeff s~e ! 'cret\r\n")
	for name, c := range map[string]struct{ written, want string }{
		"case is kept":                   {"MiXed", "MiXed"},
		"spaces around are dropped":      {" \t\u00a0a  b\u00a0\u200b ", "a  b"},
		"signs need no quotes":           {"$a:[b]*/#c!d$", "$a:[b]*/#c!d$"},
		"empty fields at the end":        {"a~ ~", "a"},
		"single quotes":                  {`' a~b ! "c" '`, ` a~b ! "c" `},
		"double quotes":                  {`"it's ~"`, `it's ~`},
		"doubled single quote":           {`'it''s'`, `it's`},
		"doubled double quote":           {`"""a"""`, `"a"`},
		"empty quotes":                   {`''`, ``},
		"apostrophe in a word":           {`O'Brien’s ! Jo's`, `O'Brien’s`},
		"typographic quotes in quotes":   {`'“a”'`, `“a”`},
		"quotes inside stay":             {`user="a~b" key='c''d';`, `user="a~b" key='c''d';`},
		"comment":                        {"a ! b ~ 'c ${", "a"},
		"comment between tabs":           {"a\t!\tb", "a"},
		"empty comment":                  {"a !", "a"},
		"no space before the mark":       {"a! b", "a! b"},
		"no space after the mark":        {"a !b", "a !b"},
		"hash after a directive":         {"a # b", "a # b"},
		"continued":                      {"a \\\n   b \\ \t\n \\\nc", "a b c"},
		"continued in quotes":            {"'a \\\n  ! b'", "a ! b"},
		"continued past comments":        {"a \\ ! first\n  ! b \\\n# c\n d", "a d"},
		"continued into an empty line":   {"a \\\n", "a"},
		"backslash without a space":      {`a\`, `a\`},
		"a comment is not continued":     {"a ! b \\", "a"},
		"variable":                       {"x${RL_WORD}y", "xordersy"},
		"variable in quotes":             {"'${RL_WORD} '", "orders "},
		"variable's text is data":        {"${RL_ODD}", `a~b ! 'c" ${RL_WORD} \`},
		"default for an unset variable":  {"${RL_UNSET:-a~b ! 'c}", "a~b ! 'c"},
		"default for an empty variable":  {"${RL_EMPTY:-a}", "a"},
		"default of a variable with one": {"${RL_WORD:-a}", "orders"},
		"bare dollar":                    {"$RL_WORD$${RL_WORD}", "$RL_WORD$orders"},
		"file":                           {"${file:secrets/kafka}", " s~e ! 'cret"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := mustLoad(t, "kafka~property~p~"+c.written+toKafka)
			same(t, plan.Output.Kafka.Properties, []Property{{Name: "p", Value: c.want}}, anyPlace())
		})
	}
}

func TestWaysToSaveAFile(t *testing.T) {
	inFolder(t)
	const text = "! Müller's\nkafka~Model~ExactlyOnce\nExclude~\"Größe\"\nkafka~connect~k1:1, \\\n  k2:2\noutput~kafka\n" + inputLines
	want := mustLoad(t, text)
	for name, variant := range map[string]string{
		"BOM":                  "\ufeff" + text,
		"UTF-16LE":             utf16Of(t, text, unicode.LittleEndian),
		"UTF-16BE":             utf16Of(t, text, unicode.BigEndian),
		"CRLF":                 strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(text, "\n", "\r"),
		"no final newline":     strings.TrimSuffix(text, "\n"),
		"tabs":                 strings.ReplaceAll(text, "~", "\t~\t"),
		"no-break spaces":      strings.NewReplacer(" ", "\u00a0", "\n", "\u00a0\n\u00a0").Replace(text),
		"Latin-1 in a comment": "  # M\xfcller \\\n" + text,
		"folded keywords":      strings.NewReplacer("kafka", "KAF KA", "Model", "_mo_del", "ExactlyOnce", "exactly_ once").Replace(text),
		"all of it twice":      text + " \n\n" + text,
	} {
		t.Run(name, func(t *testing.T) { same(t, mustLoad(t, variant), want, anyPlace()) })
	}
}

func TestWaysToSaveMappingLines(t *testing.T) {
	inFolder(t)
	const text = "MapTable~hr.größe~m~Audit\nMapFilter~m~a is not null \\\n  and b like '${file:part}%' ! why\nMask~hr.*~a~mask_hash( a )\nMask Key~${file:part}"
	meaning := func(save func(string) string) []string {
		write(t, "part", save("Müller\n"))
		write(t, "maps.ini", save(text))
		m := mustLoad(t, save("Include~maps.ini"+toFile)).Mapping
		return []string{m.Tables[0].Tables.String(), m.Tables[0].Action.String(), m.Lines[0].Expression.Tree.String(), m.Masks[0].Value.Tree.String(), m.MaskKey}
	}
	for name, save := range map[string]func(string) string{
		"BOM":             func(s string) string { return "\ufeff" + s },
		"UTF-16LE":        func(s string) string { return utf16Of(t, s, unicode.LittleEndian) },
		"UTF-16BE":        func(s string) string { return utf16Of(t, s, unicode.BigEndian) },
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"tabs":            strings.NewReplacer(" ", "\t", "~", "\t~\t").Replace,
		"no-break spaces": strings.NewReplacer(" ", "\u00a0", "~", "\u202f~\u00a0").Replace,
		"letter case":     strings.NewReplacer("Map", "MAP", "Audit", "audit", "hr.g", "Hr.G", "is not", "Is NOT", "mask_h", "Mask_H").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			same(t, meaning(save), []string{"HR.GRÖßE", "Audit", "A IS NOT NULL AND B LIKE 'Müller%'", "MASK_HASH(A)", "Müller"})
		})
	}
}

func utf16Of(t *testing.T, text string, order unicode.Endianness) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestPaths(t *testing.T) {
	dir := inFolder(t)
	write(t, "rl_logs:here/file", "")
	root, _, _ := strings.Cut(dir[1:], "/")
	t.Setenv(strings.ToUpper(root), "/elsewhere")
	for written, want := range map[string]string{
		"a/../b/":          dir + "/b",
		"/no-such/*.arc":   "/no-such/*.arc",
		`a/"b ~ c"/o'neil`: dir + "/a/b ~ c/o'neil",
		"/rl_logs/a":       "/mnt/logs/a",
		"/RL_LOGS":         "/mnt/logs",
		"Rl_Logs:a/b":      "/mnt/logs/a/b",
		"rl_near:a":        dir + "/near/a",
		"Rl_Twin:x":        "/a/x",
		"rl_logs/a":        dir + "/rl_logs/a",
		"/rl_unset/a":      "/rl_unset/a",
		"rl_unset:a":       dir + "/rl_unset:a",
		"/rl_empty/a":      "/rl_empty/a",
		"rl_logs:here/a":   dir + "/rl_logs:here/a",
		"/" + root + "/a":  "/" + root + "/a",
	} {
		t.Run(written, func(t *testing.T) { same(t, mustLoad(t, "State~"+written+toFile).State, want) })
	}
}

func TestIncludedFilesHaveTheirOwnFolder(t *testing.T) {
	dir := inFolder(t)
	write(t, "parts/a.ini", "Include~b.ini\nDictionary~${file:name}\nkafka~classpath~x")
	write(t, "parts/b.ini", "Exclude~HR.B")
	write(t, "parts/name", "more.sql\n")
	plan := mustLoad(t, "Include~parts/a.ini\nInclude~parts/b.ini\nInclude~parts/a.ini"+toFile)
	same(t, plan.Input.Dictionaries, []Path{
		{dir + "/parts/more.sql", Place{"parts/a.ini", 2, 12}},
		{dir + "/tables.sql", Place{"load.ini", 6, 12}},
	})
	same(t, plan.Selection.Excludes, []Pattern{{"HR", "B", Place{"parts/b.ini", 1, 9}, "Exclude~HR.B"}})
	same(t, len(plan.Notes), 1)
	same(t, plan.State, dir+"/load.state")
}

func TestIncludeCircle(t *testing.T) {
	inFolder(t)
	write(t, "a.ini", "Include~link.ini")
	if err := os.Symlink("load.ini", "link.ini"); err != nil {
		t.Fatal(err)
	}
	same(t, headlines(mustRefuse(t, "Include~a.ini"+toFile)),
		`a.ini:1:9: "link.ini" is already being read, so the Include lines form a circle; remove one`)
	write(t, "a.ini", "Include~a.ini")
	same(t, headlines(problemsOf(t, "load.ini")),
		`a.ini:1:9: "a.ini" is already being read, so the Include lines form a circle; remove one`)
}

func TestIncludeDepth(t *testing.T) {
	inFolder(t)
	for i := 1; i <= maxIncludeDepth; i++ {
		write(t, fmt.Sprint(i), fmt.Sprint("Include~", i+1))
	}
	write(t, fmt.Sprint(maxIncludeDepth+1), "Exclude~DEEP")
	same(t, len(mustLoad(t, "Include~2"+toFile).Selection.Excludes), 1)
	same(t, headlines(mustRefuse(t, "Include~1"+toFile)),
		"16:1:9: Include lines nest more than 16 deep; include this file from one nearer the top")
}

func TestUnreadableFiles(t *testing.T) {
	inFolder(t)
	write(t, "large", strings.Repeat("!", maxFileSize+1))
	write(t, "wide", "T\x00a\x00")
	for path, want := range map[string]string{
		"absent": "no such file or directory",
		".":      "is a directory",
		"large":  "it is larger than the limit of 1 MiB; see that it is the right file, or split it",
		"wide":   "it holds zero bytes, so it is not text, or is UTF-16 without a byte-order mark; save the file as UTF-8",
	} {
		same(t, problemsOf(t, path).Error(), path+": cannot read the control file: "+want)
	}
}

func TestNameFromTheFile(t *testing.T) {
	dir := inFolder(t)
	const path = "jobs/my load.v2.ini"
	for _, text := range []string{toFile, toSQL, toKafka, "kafka~Model~ExactlyOnce\nkafka~position_topic~p" + toKafka} {
		write(t, path, text)
		plan, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		same(t, []string{plan.File, plan.Dir, plan.Name, plan.State},
			[]string{path, filepath.Join(dir, "jobs"), "my load.v2", filepath.Join(dir, "jobs/my load.v2.state")})
	}
	write(t, path, "kafka~Model~ExactlyOnce\nkafka~Topic~LoaderName"+toKafka)
	same(t, headlines(problemsOf(t, path)),
		path+`:1:13: ExactlyOnce names a topic after the loader, and the file's name "my load.v2" cannot be in a topic's name; add LoaderName~NAME or kafka~position_topic~NAME`+"\n"+
			path+`:2:13: the loader is named after the file, and "my load.v2" cannot be in a topic's name; add LoaderName~NAME`)
}
