-- The source is rows.csv, and these logs are not read.
CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'nut', 1);
COMMIT;
