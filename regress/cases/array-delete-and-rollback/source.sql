CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT /*+ ARRAY */ INTO shop.part VALUES (1, 'a', 1), (2, NULL, 1), (3, 'c', NULL);
SAVEPOINT s;
DELETE /*+ ARRAY */ FROM shop.part;
INSERT /*+ ARRAY */ INTO shop.part VALUES (4, 'undone', 1), (5, 'undone', 1);
ROLLBACK TO s;
DELETE /*+ ARRAY */ FROM shop.part WHERE qty = 1;
COMMIT;
