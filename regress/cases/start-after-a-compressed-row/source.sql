CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
SET logging = key;
INSERT /*+ COMPRESSED */ INTO shop.part VALUES (1, 'a', 1), (2, 'b', 1);
COMMIT;
SET scn = 1000100;
INSERT INTO shop.part VALUES (3, 'kept', 1);
COMMIT;
