CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (7, 'nut', 1);
COMMIT;
UPDATE shop.part SET id = 8;
COMMIT;
