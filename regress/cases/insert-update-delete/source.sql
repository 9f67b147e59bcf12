CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'nut', 10);
INSERT INTO shop.part (id) VALUES (2);
COMMIT;
UPDATE shop.part SET qty = 9 WHERE id = 1;
UPDATE shop.part SET qty = 5 WHERE id = 2;
UPDATE shop.part SET name = NULL, qty = NULL WHERE id = 1;
DELETE FROM shop.part WHERE id = 2;
COMMIT;
