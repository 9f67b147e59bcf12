CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
SET logging = key;
INSERT INTO shop.part VALUES (1, 'nut', 1);
INSERT INTO shop.part VALUES (2, 'bolt', 1);
INSERT INTO shop.part VALUES (3, 'pin', 1);
COMMIT;
UPDATE shop.part SET id = id + 1;
COMMIT;
