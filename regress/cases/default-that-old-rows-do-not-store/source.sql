CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'old', NULL), (2, 'old', NULL);
COMMIT;
UPDATE shop.part SET name = 'renamed' WHERE id = 1;
UPDATE shop.part SET qty = 5 WHERE id = 1;
DELETE FROM shop.part WHERE id = 2;
COMMIT;
