CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'nut', 1);
COMMIT;
INSERT INTO shop.part VALUES (2, 'bolt', 2);
COMMIT;
