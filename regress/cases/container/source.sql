CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
SET container = 4;
INSERT INTO shop.part VALUES (1, 'in 4', 1);
COMMIT;
SET container = 3;
INSERT INTO shop.part VALUES (1, 'in 3', 1);
COMMIT;
