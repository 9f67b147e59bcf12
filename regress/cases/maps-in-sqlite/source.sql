CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10), price NUMBER(6), supplier VARCHAR2(9));
INSERT INTO shop.part VALUES (1, 'nut', 2, 3, 'Acme'), (2, 'bolt', 0, 5, 'Acme'), (3, 'test part', 1, 1, 'Best'), (4, 'gear', 1, 7, 'Best'), (5, 'motor', 1, 99, NULL);
COMMIT;
UPDATE shop.part SET qty = 4 WHERE id = 2;
DELETE FROM shop.part WHERE id = 4;
COMMIT;
TRUNCATE TABLE shop.part;
