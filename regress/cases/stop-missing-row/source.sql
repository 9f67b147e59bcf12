CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'before', 1);
COMMIT;
SET scn = 1000100;
INSERT INTO shop.part VALUES (2, 'new', 1);
UPDATE shop.part SET qty = 0 WHERE id = 1;
COMMIT;
