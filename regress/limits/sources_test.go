package limits

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/regress/script"
)

const (
	withDictionary = "Dictionary~dictionary.sql\n"
	columnsRow     = "Columns in"
	mostColumns    = "loader/change/table.go MostColumns"
)

func sourceLimits() []limit {
	return []limit{
		{row: "A `Dictionary` file", constant: "loader/oracle/dictionary/dictionary.go largestFile", large: atLimit, memory: 8192,
			exit: 2, says: []string{"dictionary.sql", "larger than the limit of 1024 MiB", "cure:"},
			write: func(s *site, size int) {
				s.fill("dictionary.sql", createPart+"); --")
				s.Must(os.Truncate(s.Path("dictionary.sql"), int64(max(size, 100))))
				s.plain(size, withDictionary)
			}},
		{row: "Words and signs", constant: "loader/oracle/ddl/token.go MostWords", large: both, memory: 2048,
			exit: 2, says: []string{"dictionary.sql:1", "limit of 10000000 words and signs", "cure:"},
			write: func(s *site, size int) {
				const words = 17
				s.fill("dictionary.sql", createPart+")", repeated{" LOGGING", max(size-words, 0)}, ";")
				s.plain(size, withDictionary)
			}},
		{row: columnsRow, constant: mostColumns, large: atLimit, anew: true,
			exit: 2, says: []string{"dictionary.sql:1", "limit of 32768 columns", "cure:"},
			write: func(s *site, size int) {
				s.fill("dictionary.sql", createPart+numbered(size-2, ", c%d DATE")+");")
				s.plain(size, withDictionary)
			}},
		{row: columnsRow, constant: mostColumns, large: atLimit, anew: true,
			exit: 1, says: []string{"rows:3", "limit of 32768 columns", "cure:"},
			write: func(s *site, size int) {
				wide := `insert into "SHOP"."PART"("ID","NAME"` + numbered(size-2, `,"C%d"`) + `) values ('2','bolt'` + strings.Repeat(",NULL", max(size-2, 0)) + ");"
				s.plain(0)
				s.fill("rows", firstRow(), repeated{"20,0," + cell(wide) + "\n", min(size, 1)})
			}},
		{row: columnsRow, constant: mostColumns, exit: 1, says: []string{"rows:3", "limit of 32768 cells", "cure:"},
			write: func(s *site, size int) {
				if s.plain(0); size > 0 {
					s.fill("rows", firstRow(), "20,0,"+cell(insertBolt), repeated{",", size - 3}, "\n")
				}
			}},
		{row: "A DDL statement in the redo", constant: "loader/source/redo/ddl.go longestDDL", large: both, memory: 1024, idle: 2,
			exit: 1, says: []string{"SHOP.PART", "longer than the limit of 64 MiB", "cure:"}, write: longDDL},
		{row: "A write group", constant: "loader/source/redo/logfile/reader.go maxGroupSize", onlyPast: true,
			exit: 1, says: []string{"block 2", "larger than 1 GiB", "cure:"}, write: largeGroup},
		{row: "`SQL_REDO`, with all", constant: "loader/source/logminer/pipeline.go longestSQL", large: both, memory: 8192,
			exit: 1, says: []string{"rows:3", "longer than the limit of 1 GiB", "cure:"},
			write: func(s *site, size int) {
				if s.plain(0); size > 0 {
					const piece = 4000
					gap := size - len(insertBolt)
					s.fill("rows", firstRow(), "20,1,"+cell(insertBolt)+"\n", repeated{"20,1," + cell(strings.Repeat(" ", piece)) + "\n", gap / piece},
						"20,0,"+cell(strings.Repeat(" ", gap%piece))+"\n")
				}
			}},
		{row: "A saved row,", constant: "loader/source/logminer/saved/export/lines.go longestRow", large: both, memory: 8192,
			exit: 1, says: []string{"rows:3", "no row ends within the limit of 1 GiB", "cure:"},
			write: func(s *site, size int) {
				if s.plain(0); size > 0 {
					row := "20,0," + cell(insertBolt) + "\n"
					s.fill("rows", firstRow(), "20,0,", repeated{" ", size - len(row)}, cell(insertBolt)+"\n")
				}
			}},
		{row: "Blank lines", constant: "loader/source/logminer/saved/export/lines.go mostAhead", large: atLimit,
			exit: 1, says: []string{"rows:4", "limit of 1000000 lines", "cure:"}, write: blankLines},
		{row: "Arrays and objects", figure: 10_000, exit: 1, says: []string{"rows:2", "exceeded max depth", "cure:"},
			write: func(s *site, size int) {
				s.plain(0)
				first, inner := fmt.Sprintf("{\"scn\":10,\"sql_redo\":%q}\n", insertNut), max(size-1, 0)
				second := fmt.Sprintf("{\"scn\":20,\"sql_redo\":%q,\"other\":%s0%s}\n", insertBolt, strings.Repeat("[", inner), strings.Repeat("]", inner))
				s.fill("rows", first, repeated{second, min(size, 1)})
			}},
		{row: "A frame", constant: "loader/queue/native/frame.go MaxFrame",
			exit: 1, says: []string{"000000000002.seg", "limit of 4 MiB", "cure:"}, write: largeFrame},
	}
}

func blankLines(s *site, size int) {
	s.plain(0)
	s.fill("rows", "SCN SQL_REDO\n--- ", repeated{"-", 70}, "\n 10 "+insertNut+"\n", repeated{"\n", size}, repeated{" 20 " + insertBolt + "\n", min(size, 1)})
}

// fromRedo writes a log with the first transaction and, unless second is empty, another with those statements.
func (s *site) fromRedo(columns, second string) (logs []string) {
	s.t.Helper()
	s.Must(os.RemoveAll(s.Path("logs")))
	dictionary, err := script.Render(createPart+columns+"); INSERT INTO shop.part (id, name) VALUES (1, 'nut'); COMMIT; ALTER SYSTEM SWITCH LOGFILE;"+second, s.Path("logs"))
	s.Must(err)
	s.fill("dictionary.sql", dictionary)
	s.fill("load.ini", "input~redo~logs\nObject~SHOP.PART~70001\nTable~SHOP.PART\n", withDictionary, toFile)
	logs, err = filepath.Glob(s.Path("logs/*"))
	s.Must(err)
	return logs
}

const boltInRedo = "INSERT INTO shop.part (id, name) VALUES (2, 'bolt'); COMMIT;"

func longDDL(s *site, size int) {
	const alter = "ALTER TABLE shop.part LOGGING"
	if size == 0 {
		s.fromRedo("", "")
		return
	}
	s.fromRedo("", "DDL ON shop.part '"+alter+strings.Repeat(" ", size-len(alter))+"';"+boltInRedo)
}

// largeGroup makes the second log say that it is long, and all one group.
func largeGroup(s *site, size int) {
	if size == 0 {
		s.fromRedo("", "")
		return
	}
	const block, checksumAt, endAt, lengthAt = 512, 14, 156, 44
	path, blocks := s.fromRedo("", boltInRedo)[1], uint32((size+block-1)/block)
	data, err := os.ReadFile(path)
	s.Must(err)
	le := binary.LittleEndian
	put := func(block []byte, at int, value uint32) {
		change := le.Uint32(block[at:]) ^ value
		le.PutUint32(block[at:], value)
		le.PutUint16(block[checksumAt:], le.Uint16(block[checksumAt:])^uint16(change)^uint16(change>>16))
	}
	put(data[block:], endAt, 2+blocks)
	put(data[2*block:], lengthAt, blocks)
	s.Must(os.WriteFile(path, data, 0o600))
	s.Must(os.Truncate(path, int64(2+blocks)*block))
}

// largeFrame copies a queue's segments, and fills the header of the second with blanks.
func largeFrame(s *site, size int) {
	s.plain(size)
	s.fill("capture.ini", fromRows, "output~queue~synch~q")
	s.fill("load.ini", "input~queue~copy\nTable~*\n", toFile)
	s.Succeed("run", "capture.ini")
	name := fmt.Sprintf("/%012d.seg", 1+min(size, 1))
	data := []byte(s.Read("q" + name))
	if size > 0 {
		end, err := native.FrameSize(data)
		s.Must(err)
		header, err := native.ParseFrame(data[:end])
		s.Must(err)
		header.Payload = []byte(string(header.Payload) + strings.Repeat(" ", size-end))
		data = append(header.Append(nil), data[end:]...)
	}
	s.Must(os.MkdirAll(s.Path("copy"), 0o700))
	s.fill("copy"+name, string(data))
}
