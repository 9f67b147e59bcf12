/*!50503 SET NAMES utf8mb4, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES' */;
START TRANSACTION; -- {"id":"1000003-1.0.100","op":"transaction","commit_scn":1000003,"commit_time":"2026-01-01T00:00:00Z","xid":"1.0.100"}
INSERT INTO "PART" ("ID", "NAME", "QTY") VALUES (1, '=1+1', -10); -- {"id":"1000003-1.1.2.16.0-PART","database":"ORCL","schema":"SHOP","table":"PART","map":"PART","op":"insert","scn":1000001,"commit_scn":1000003,"commit_time":"2026-01-01T00:00:00Z","xid":"1.0.100","seq":1,"last":false,"rowid":"AAARFxAAEAAAACAAAA"}
INSERT INTO "PART" ("ID", "NAME", "QTY") VALUES (2, 'it''s <a>, "b" & c', NULL); -- {"id":"1000003-1.1.3.140.0-PART","database":"ORCL","schema":"SHOP","table":"PART","map":"PART","op":"insert","scn":1000002,"commit_scn":1000003,"commit_time":"2026-01-01T00:00:00Z","xid":"1.0.100","seq":2,"last":true,"rowid":"AAARFxAAEAAAACAAAB"}
COMMIT;
START TRANSACTION; -- {"id":"1000006-2.0.100","op":"transaction","commit_scn":1000006,"commit_time":"2026-01-01T00:00:01Z","xid":"2.0.100"}
UPDATE "PART" SET "QTY" = 9 WHERE "ID" = 1; -- {"id":"1000006-1.1.5.16.0-PART","database":"ORCL","schema":"SHOP","table":"PART","map":"PART","op":"update","scn":1000004,"commit_scn":1000006,"commit_time":"2026-01-01T00:00:01Z","xid":"2.0.100","seq":1,"last":false,"rowid":"AAARFxAAEAAAACAAAA"}
DELETE FROM "PART" WHERE "ID" = 2; -- {"id":"1000006-1.1.6.92.0-PART","database":"ORCL","schema":"SHOP","table":"PART","map":"PART","op":"delete","scn":1000005,"commit_scn":1000006,"commit_time":"2026-01-01T00:00:01Z","xid":"2.0.100","seq":2,"last":true,"rowid":"AAARFxAAEAAAACAAAB"}
COMMIT;
/*!50503 SET NAMES utf8mb4, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES' */;
