CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
SET logging = key;
INSERT INTO shop.part VALUES (1, 'nut', 10);
COMMIT;
UPDATE shop.part SET qty = NULL WHERE id = 1;
COMMIT;
