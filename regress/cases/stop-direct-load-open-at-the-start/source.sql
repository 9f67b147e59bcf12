CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT /*+ DIRECT */ INTO shop.part VALUES (1, 'direct', 1);
SET scn = 1000100;
COMMIT;
