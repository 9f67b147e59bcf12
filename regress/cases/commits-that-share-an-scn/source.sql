CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
A: INSERT INTO shop.part VALUES (1, 'a', 1);
B: INSERT INTO shop.part VALUES (2, 'b', 1);
C: INSERT INTO shop.part VALUES (3, 'c', 1);
B: COMMIT;
A: COMMIT /*+ SAME_SCN */;
C: COMMIT /*+ SAME_SCN */;
