SET dictionary = true;
CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'before', 1);
COMMIT;
DROP TABLE shop.part PURGE;
CREATE /*+ LOGGED */ TABLE shop.part (id NUMBER(10) PRIMARY KEY, made DATE);
INSERT INTO shop.part VALUES (1, DATE '2026-03-07');
COMMIT;
