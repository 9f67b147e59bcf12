CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'before', 1);
COMMIT;
INSERT /*+ DIRECT */ INTO shop.part VALUES (2, 'direct', 1);
COMMIT;
INSERT INTO shop.part VALUES (9, 'after', 1);
COMMIT;
