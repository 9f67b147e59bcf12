// Package script turns a short SQL text into archived redo logs, so that a
// regression case needs no Go code. The same text always gives the same bytes,
// and adding statements after a log switch leaves the earlier logs as they were.
// Events gives only the model's events, for package mined.
//
//	CREATE TABLE hr.staff (id NUMBER PRIMARY KEY, name VARCHAR2(40));
//	INSERT INTO hr.staff VALUES (1, 'Ada');
//	B: INSERT INTO hr.staff VALUES (2, 'Grace');  -- another session
//	ALTER SYSTEM SWITCH LOGFILE;
//	B: ROLLBACK;
//	COMMIT;
//
// # Statements
//
// Each ends in a semicolon. Keywords ignore case, and names fold to upper case
// unless quoted. Comments are -- and /* */. A prefix such as "B:" runs a statement
// in that session. A transaction that is open at the end stays open in the logs.
//
//	CREATE TABLE [owner.]t (col TYPE [DEFAULT literal] [NOT NULL] [PRIMARY KEY], ...
//	    [, [CONSTRAINT c] PRIMARY KEY (col, ...)]) [ORGANIZATION INDEX] [LOB (col, ...) STORE AS BASICFILE | SECUREFILE]
//	INSERT [hint] INTO t [(col, ...)] VALUES (literal, ...) [, (literal, ...)]...
//	UPDATE [hint] t SET col = literal | col + n | col - n, ... [WHERE col = literal [AND ...]]
//	DELETE [hint] FROM t [WHERE ...]           a last condition ROWNUM = 1 takes only the first row
//	SELECT * FROM t [WHERE ...] FOR UPDATE     locks rows (11.4)
//	SAVEPOINT s;  ROLLBACK TO [SAVEPOINT] s;  ROLLBACK;  COMMIT [hint]
//	TRUNCATE TABLE t;  ALTER TABLE t anything;  RENAME t TO u
//	DDL ON t 'any text'                        logged as it is, and changes nothing
//	ALTER SYSTEM SWITCH LOGFILE
//	SET option = value
//
// In redo logs a plain CREATE TABLE is not logged: it goes into the dictionary. Tables get the object
// ids 70001, 70002 and so on. Other DDL commits the session's transaction and is logged as its text (24.1).
// It is an error if a statement would wait for a lock, break a key, match no row,
// or store a value that does not fit.
//
// The first change has SCN 1000001. Each row change, rollback, commit and log
// switch takes the next SCN. The clock starts at 2026-01-01T00:00:00Z and gains a
// second after each COMMIT and ROLLBACK. XIDs are 1.0.100, 2.0.100 and so on.
//
// # DDL and LOBs
//
// A CREATE TABLE that reads CREATE /*+ LOGGED */ TABLE, or with Events follows a change, is
// an event and stays out of the dictionary. Give each table an owner. The forms of
// ALTER TABLE below change the definition and the rows; others are only text.
//
//	ALTER TABLE t ADD (col TYPE [DEFAULT literal] [NOT NULL], ...)
//	ALTER TABLE t MODIFY (col [TYPE] [DEFAULT literal] [[NOT] NULL], ...)
//	ALTER TABLE t DROP COLUMN col | DROP (col, ...) | RENAME COLUMN col TO new | RENAME TO u
//	ALTER TABLE t ADD [CONSTRAINT c] PRIMARY KEY (col, ...) | DROP PRIMARY KEY
//	DROP TABLE t [PURGE]
//
// # LOBs
//
//	DBMS_LOB.APPEND(col, literal) ON t [WHERE ...]
//	DBMS_LOB.WRITE(col, offset, literal) ON t [WHERE ...]
//	DBMS_LOB.ERASE(col, amount, offset) ON t [WHERE ...]
//	DBMS_LOB.TRIM(col, length) ON t [WHERE ...]
//
// A CLOB, NCLOB or XMLTYPE takes text, and a BLOB hex digits. There are also
// EMPTY_CLOB(), EMPTY_BLOB() and XMLTYPE('<a/>').
//
// # Literals
//
// A literal is read by its column's type, so the words before and after the quotes are optional.
//
//	NULL   -12.5   1e30   TRUE   'it''s'   N'text'   UNISTR('tab\0009')   HEXTORAW('00FF')
//	BINARY_FLOAT and BINARY_DOUBLE: a number, 'NaN', 'Infinity' or '-Infinity'
//	DATE '2026-03-07'   DATE '2026-03-07 01:44:39'   DATE '-0300-06-01' (300 BC)
//	TIMESTAMP '2026-03-07 01:44:39.5'   TIMESTAMP '2026-03-07 01:44:39 +03:00'
//	TIMESTAMP '2026-03-07 01:44:39 Europe/Berlin'
//	INTERVAL '-1-6' YEAR TO MONTH   INTERVAL '2 12:23:34.456' DAY TO SECOND
//	'AAARwWAAYAAAAAOAAA' for a ROWID or UROWID
//	'<a>' || REPEAT('ab', 5000) || '</a>'   a long value
//	BYTES('C1FF')   these storage bytes, unchecked, in a column of any type
//
// # Hints
//
//	/*+ ARRAY */             a statement's rows as one 11.11, 11.12 or 11.19
//	/*+ TWO_PIECES */        a chained row
//	/*+ MULTI_BLOCK_UNDO */  an undo in two parts
//	/*+ COMPRESSED */        a change under advanced row compression
//	/*+ COMPRESSED_ARRAY */  an INSERT as one 11.11 of compressed rows
//	/*+ UNFINISHED */        a change to a row in several pieces, without the last
//	/*+ DIRECT */            an INSERT as a direct load (19.1)
//	/*+ NOLOGGING */         the same without its rows (19.2)
//	/*+ ENCRYPTED */         a change in an encrypted tablespace
//	/*+ SAME_SCN */          on COMMIT: share the SCN of the statement before
//
// # Options
//
// These may be set at any point.
//
//	logging     all (default), key, minimal, none or in_memory (none, with in-memory undo)
//	container   the container of later statements; default 0, for none. Every container
//	            has the same tables and object ids, and its own rows, sessions and XIDs
//	scn         the SCN of the next change
//	time        the clock, as '2026-03-07 01:44:40' in UTC
//
// These end the present log, and need every transaction to have ended. The next
// log has the next sequence and SCN, unless those are set too. Setting scn at
// such a point, or before any change, also sets where that log starts.
//
//	version     11.2, 12.1, 19 (default) or 23
//	byte_order  little (default) or big
//	block_size  512 (default), 1024 or 4096
//	lobs        in_row (default), out_of_row, nologging or compressed
//	timezone    the host's zone, such as 'Asia/Tokyo'; default UTC
//	dbid, name, thread, sequence, user, client_id
//	resetlogs_id, resetlogs_scn, previous_resetlogs_id, previous_resetlogs_scn
//	log_size, group_size, strands, extras, variants, dictionary, narrow_clobs, seed   as in redolog.Options
package script
