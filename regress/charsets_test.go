package regress

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/require"
)

// iconvName returns what iconv calls one of Oracle's character sets.
func iconvName(oracle string) string {
	if _, part, found := strings.Cut(oracle, "ISO8859P"); found {
		return "ISO-8859-" + part
	}
	if _, page, found := strings.Cut(oracle, "MSWIN"); found {
		return "CP" + page
	}
	return map[string]string{
		"US7ASCII": "ASCII", "AL32UTF8": "UTF-8", "UTF8": "UTF-8", "AL16UTF16": "UTF-16BE", "CL8KOI8R": "KOI8-R", "TH8TISASCII": "TIS-620",
		"JA16EUC": "EUC-JP", "JA16EUCTILDE": "EUC-JP", "JA16SJIS": "CP932", "JA16SJISTILDE": "CP932",
		"KO16KSC5601": "EUC-KR", "ZHS16GBK": "GBK", "ZHS32GB18030": "GB18030", "ZHT16BIG5": "BIG5",
	}[oracle]
}

// disputed has the characters that docs/types.md lists: those that a set's variants map differently, and late additions.
func disputed(oracle string) string {
	return map[string]string{
		"JA16EUC": "¢£¬‖−", "JA16EUCTILDE": "¢£¬‖−\u301C", "JA16SJIS": "\uFF5E", "KO16KSC5601": "\u327E",
		"ZHS32GB18030": "\u1E3F\u9FB4\u9FB5\u9FB6\u9FB7\u9FB8\u9FB9\u9FBA\u9FBB\uFE10\uFE11\uFE12\uFE13\uFE14\uFE15\uFE16\uFE17\uFE18\uFE19",
	}[oracle]
}

func iconv(t *testing.T, from, to string, input []byte) []byte {
	t.Helper()
	command := exec.Command(require.Program(t, "iconv", "install the C library's programs"), "-c", "-f", from, "-t", to)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output() // it fails where it leaves characters out
	if len(output) == 0 {
		t.Fatalf("iconv from %s to %s: %v", from, to, err)
	}
	return output
}

// repertoire returns each character of the BMP that iconv finds in a set, after a space so that none combine.
func repertoire(t *testing.T, oracle string) (characters []string) {
	var all []byte
	for r := ' ' + 1; r <= 0xFFFD; r++ {
		// The quick run takes every 16th ideograph and syllable.
		if (r < 0x80 || r >= 0xA0) && (r < 0xD800 || r >= 0xF900) && (r < 0x3400 || r >= 0xF900 || int(r)%require.Size(16, 1) == 0) {
			all = utf8.AppendRune(append(all, ' '), r)
		}
	}
	name := iconvName(oracle)
	found := strings.Split(string(iconv(t, name, "UTF-8", iconv(t, "UTF-8", name, all))), " ")
	// Of Windows-1255 and -1258, iconv makes further characters by composing two.
	stored := bytes.Split(iconv(t, "UTF-8", name, []byte(strings.Join(found, " "))), []byte(" "))
	for i, character := range found {
		if !strings.Contains(disputed(oracle), character) && (len(stored[i]) == 1 || !strings.HasPrefix(name, "CP125")) {
			characters = append(characters, character)
		}
	}
	return characters
}

// The logs hold the bytes as RAW and BLOB, and the dictionary calls them text.
func TestCharacterSetsAgreeWithIconv(t *testing.T) {
	for id := range change.AL16UTF16 {
		oracle, known := decode.CharsetName(id)
		if !known {
			continue
		}
		t.Run(oracle, func(t *testing.T) {
			characters := repertoire(t, oracle)
			text := strings.Join(characters, " ")
			stored := iconv(t, "UTF-8", iconvName(oracle), []byte(text))
			// A long text crosses pages in the middle of its characters.
			long := strings.Repeat(text+" ", 1+20_000/len(stored))
			inLOB := iconvName(oracle)
			if len(characters) > 1000 { // the set has several bytes to a character
				inLOB = "UTF-16BE"
			}
			sql := fmt.Sprintf("CREATE TABLE shop.doc (id NUMBER PRIMARY KEY, line RAW(2000), body BLOB);"+
				"INSERT INTO shop.doc VALUES (0, NULL, '%X');", iconv(t, "UTF-8", inLOB, []byte(long)))
			for i, line := range slices.Collect(slices.Chunk(bytes.Split(stored, []byte(" ")), 300)) {
				sql += fmt.Sprintf("INSERT INTO shop.doc VALUES (%d, '%X', NULL);", i+1, bytes.Join(line, []byte(" ")))
			}
			f := docLoad(t, sql+"COMMIT;", "oracle~charset~"+oracle, toFile)
			f.Write("dictionary.sql", "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY, line VARCHAR2(2000), body CLOB);")
			f.Succeed("run", "load.ini")

			var got []string
			for line := range strings.Lines(f.Read("changes.jsonl")) {
				m, err := expect.Parse([]byte(line))
				if f.Must(err); m.Seq > 1 {
					got = append(got, strings.Split(m.After["LINE"].(string), " ")...)
				} else if m.After["BODY"] != long {
					t.Error("the CLOB differs")
				}
			}
			if len(got) != len(characters) {
				t.Fatalf("%d characters of %d", len(got), len(characters))
			}
			for i, want := range characters {
				if got[i] != want {
					t.Errorf("%+q for %+q", got[i], want)
				}
			}
		})
	}
}

func TestUnknownCharacterSetIsRefusedByName(t *testing.T) {
	const sql = "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY, line VARCHAR2(9)); INSERT INTO shop.doc VALUES (1, 'a'); COMMIT;"
	docLoad(t, sql, "oracle~charset~WE8EBCDIC500", toFile).Run("run", "load.ini").Want(t, 2, "WE8EBCDIC500 is not supported")

	f := docLoad(t, sql, toFile)
	f.Write("dictionary.sql", `{"redoload_dictionary": 1, "charset": "WE8EBCDIC500", "tables": [{"owner": "SHOP", "name": "DOC",
		"columns": [{"name": "ID", "type": "number"}, {"name": "LINE", "type": "varchar", "charset": 72}], "stored": [0, 1], "objects": [70001]}]}`)
	f.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Table~SHOP.DOC", toFile)
	f.Run("run", "load.ini").Want(t, 2, "LINE", "WE8EBCDIC500")
}
