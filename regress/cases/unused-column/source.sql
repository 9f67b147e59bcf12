CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'before', 1);
COMMIT;
ALTER TABLE shop.part SET UNUSED (name);
INSERT INTO shop.part VALUES (2, NULL, 7);
DELETE FROM shop.part WHERE id = 1;
COMMIT;
