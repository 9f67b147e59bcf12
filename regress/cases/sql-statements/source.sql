CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, '=1+1', -10), (2, 'it''s <a>, "b" & c', NULL);
COMMIT;
UPDATE shop.part SET qty = 9 WHERE id = 1;
DELETE FROM shop.part WHERE id = 2;
COMMIT;
