CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
INSERT INTO shop.part VALUES (1, 'before', 1);
COMMIT;
INSERT /*+ COMPRESSED_ARRAY */ INTO shop.part VALUES (801, 'nut', 1), (802, 'nut', 1), (803, 'nut', 1), (804, 'nut', 1);
COMMIT;
