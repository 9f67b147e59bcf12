/*!50503 SET NAMES utf8mb4, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES' */;
START TRANSACTION; -- {"id":"1000002-1.0.100","op":"transaction","commit_scn":1000002,"commit_time":"2026-01-01T00:00:00Z","xid":"1.0.100"}
INSERT INTO "PART" ("ID", "NAME") VALUES (1, 'nut'); -- {"id":"1000002-1.1.2.16.0-PART","database":"ORCL","schema":"SHOP","table":"PART","map":"PART","op":"insert","scn":1000001,"commit_scn":1000002,"commit_time":"2026-01-01T00:00:00Z","xid":"1.0.100","seq":1,"last":true,"rowid":"AAARFxAAEAAAACAAAA"}
COMMIT;
START TRANSACTION; -- {"id":"t1000004-h1767225601000-PART","op":"transaction","commit_scn":1000004,"commit_time":"2026-01-01T00:00:01Z","xid":null}
-- {"id":"1000004-h1767225601000-PART","database":"ORCL","schema":"SHOP","table":"PART","map":"PART","op":"heartbeat","scn":1000004,"commit_scn":1000004,"commit_time":"2026-01-01T00:00:01Z","xid":null,"seq":1,"last":true,"rowid":null}
COMMIT;
