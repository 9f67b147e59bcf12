package formats

import (
	"slices"
	"strings"
)

// A transaction is open across the two halves. TICK has no key, so that a repeat shows in a table too.
const (
	firstHalf = `
		CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));
		CREATE TABLE shop.tick (n NUMBER(10));
		CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, price NUMBER, day DATE, seen TIMESTAMP(3) WITH TIME ZONE, code RAW(4), body CLOB);
		INSERT INTO shop.part VALUES (1, 'nüt'), (2, 'bolt'); INSERT INTO shop.tick VALUES (1); COMMIT;
		B: INSERT INTO shop.part VALUES (3, 'pin');
		UPDATE shop.part SET name = 'it''s' WHERE id = 2;
		INSERT INTO shop.doc VALUES (1, -12.5, DATE '2026-03-07 01:44:39', TIMESTAMP '2026-03-07 01:44:39.5 +03:00', HEXTORAW('00FF'), 'old');
		COMMIT;
		ALTER SYSTEM SWITCH LOGFILE;`
	secondHalf = `
		B: INSERT INTO shop.tick VALUES (2); B: COMMIT;
		DELETE FROM shop.part WHERE id = 1; INSERT INTO shop.part VALUES (4, NULL); COMMIT;`

	firstCommit, openXID = "1000004", "2.0.100"
)

// messages returns those of the whole script, but for the ones that hold any of these texts.
func messages(without ...string) []string {
	return slices.DeleteFunc([]string{
		`PART {"ID":1,"NAME":"nüt"} insert`,
		`PART {"ID":2,"NAME":"bolt"} insert`,
		`PART {"ID":2,"NAME":"it's"} update`,
		`DOC {"ID":1,"PRICE":-12.5,"DAY":"2026-03-07T01:44:39","SEEN":"2026-03-07T01:44:39.5+03:00","CODE":"AP8=","BODY":"old"} insert`,
		`PART {"ID":3,"NAME":"pin"} insert`,
		`PART {"ID":1,"NAME":"nüt"} delete`,
		`PART {"ID":4,"NAME":null} insert`,
	}, func(m string) bool {
		return slices.ContainsFunc(without, func(text string) bool { return strings.Contains(m, text) })
	})
}

const (
	parts       = "Table~SHOP.PART"
	withTicks   = "Table~SHOP.TICK"
	withDocs    = "Table~SHOP.DOC"
	toFile      = "output~file~synch~changes.jsonl"
	toSQLite    = "output~sql~synch~sqlite:copy.db"
	toKafka     = "output~kafka~synch~connect~record~JSON"
	toTopic     = "output~kafka~synch~connect~record~Native"
	exactlyOnce = "kafka~Model~ExactlyOnce"
	oneTopic    = "kafka~Topic~'changes'"
)

// story is a loader "load" that one program begins and another ends.
type story struct {
	name string
	// commits are the releases of which there is a sample.
	commits []string
	// setUp starts the servers and writes the control files.
	setUp func(*site)
	// begin is what the released program does, and end what today's does with the whole input.
	begin, end func(*site)
}

func stories() []story {
	return []story{
		{"redo-to-file", []string{"7aecb4a", "ada63cf", "c035a20"}, func(s *site) { s.control(s.fromRedo(), parts, toFile) }, runFirstHalf, endInFile},
		{"xstream-to-file", []string{"ada63cf"}, func(s *site) { s.control(s.fromXStream(), parts, toFile) }, loadAndRunFirstHalf, endInFile},
		{"logminer-to-kafka", []string{"7aecb4a", "ada63cf", "c035a20"}, func(s *site) {
			s.control(s.fromLogMiner(), parts, toKafka, exactlyOnce, oneTopic, s.withKafka("changes", "redoload.load"))
		}, loadAndRunFirstHalf, endInTopic},
		{"saved-rows-to-sqlite", []string{"7aecb4a", "ada63cf"}, func(s *site) {
			s.Write("live.ini", s.fromLogMiner(), parts, withTicks, toFile)
			s.control(s.fromSavedRows(), "Dictionary~dictionary.json", parts, withTicks, toSQLite)
		}, func(s *site) {
			s.exits(0, "dictionary live.ini --out dictionary.json")
			runFirstHalf(s)
		}, endInSQLite},
		{"discards", []string{"657c32e", "ada63cf"}, func(s *site) {
			s.control(s.fromLogMiner(), parts, withTicks, toSQLite, "On_Error~discard")
		}, discardTwo, retryTwo},
		{"skip", []string{"ada63cf"}, func(s *site) { s.control(s.fromRedo(), parts, toFile) }, func(s *site) {
			runFirstHalf(s)
			s.exits(0, "position load.ini --skip-xid "+openXID)
		}, func(s *site) {
			s.exits(3, "run load.ini")
			s.want(s.inFile(), messages("DOC", "pin"))
			s.exits(3, "status load.ini")
		}},
		{"lanes", []string{"ada63cf"}, func(s *site) {
			s.control(s.fromRedo(), parts, toKafka, exactlyOnce, oneTopic, "Parallel~2", s.withKafka("changes", "redoload.load", "redoload.load.lane2"))
		}, runFirstHalf, func(s *site) {
			s.exits(0, "run load.ini")
			s.want(byKey(s.inTopic()), byKey(messages("DOC")))
		}},
		{"split", []string{"657c32e"}, func(s *site) {
			s.control(s.fromRedo(), parts, toKafka, exactlyOnce, oneTopic, s.withKafka("changes", "redoload.load"))
		}, dieAfterAPiece, endInTopic},
		{"queue", []string{"ada63cf"}, func(s *site) { s.withReader("output~queue~synch~q", "input~queue~q") }, writeAndReadSome, writeAndReadAll},
		{"queue-in-sql", []string{"ada63cf"}, func(s *site) {
			s.withReader("output~queue~synch~q~transaction~SQL", "input~queue~q")
		}, writeAndReadSome, writeAndReadAll},
		{"queue-in-a-topic", []string{"ada63cf"}, func(s *site) {
			connect := "\n" + s.withKafka("load", "redoload.load")
			s.withReader(toTopic+connect, "input~kafka~load"+connect)
		}, writeAndReadSome, func(s *site) {
			s.exits(0, "position load.ini --accept") // a topic that is filled from a sample has another id
			writeAndReadAll(s)
		}},
	}
}

func runFirstHalf(s *site) {
	s.arrive(firstHalf)
	s.exits(0, "run load.ini")
}

// loadAndRunFirstHalf begins with an initial load, of empty tables.
func loadAndRunFirstHalf(s *site) {
	s.exits(0, "run load.ini")
	runFirstHalf(s)
}

func endInFile(s *site) {
	s.exits(0, "run load.ini")
	s.want(s.inFile(), messages("DOC"))
}

func endInTopic(s *site) {
	s.exits(0, "run load.ini")
	s.want(s.inTopic(), messages("DOC"))
}

func endInSQLite(s *site) {
	s.exits(0, "run load.ini")
	s.wantTables()
}

// discardTwo has an insert rejected, and the update of its row wait behind it.
func discardTwo(s *site) {
	s.exits(0, "run load.ini")
	s.sql("CREATE TRIGGER reject BEFORE INSERT ON part WHEN new.id = 2 BEGIN SELECT RAISE(ABORT, 'not yet'); END")
	s.arrive(firstHalf)
	s.exits(3, "run load.ini")
}

func retryTwo(s *site) {
	s.sql("DROP TRIGGER reject")
	s.exits(0, "run load.ini")
	s.Run("discards", "load.ini", "--retry").Want(s.t, 0, "Applied 2 changes and dropped 0; 0 left")
	s.wantTables()
}

func (s *site) withReader(output, input string) {
	s.control(s.fromRedo(), parts, withDocs, output)
	s.Write("reader.ini", input, "Table~*", toFile)
}

// writeAndReadSome leaves the reader within what has been written.
func writeAndReadSome(s *site) {
	runFirstHalf(s)
	s.exits(0, "run reader.ini --until-scn "+firstCommit)
	s.want(s.inFile(), messages()[:2])
}

func writeAndReadAll(s *site) {
	s.exits(0, "run load.ini")
	s.exits(0, "run reader.ini")
	s.want(s.inFile(), messages())
}

// byKey keeps only the order that lanes promise.
func byKey(messages []string) []string {
	key := func(message string) string { return strings.Split(message, ",")[0] }
	slices.SortStableFunc(messages, func(a, b string) int { return strings.Compare(key(a), key(b)) })
	return messages
}
