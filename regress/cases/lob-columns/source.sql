SET lobs = out_of_row;
CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), body CLOB, image BLOB);
INSERT INTO shop.part VALUES (1, 'nut', 'Café 😀', '00FF'), (2, 'bolt', EMPTY_CLOB(), NULL);
COMMIT;
UPDATE shop.part SET name = 'washer' WHERE id = 1;
UPDATE shop.part SET body = 'new' WHERE id = 1;
DELETE FROM shop.part WHERE id = 2;
COMMIT;
