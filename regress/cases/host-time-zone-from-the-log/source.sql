CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
SET version = 23;
SET timezone = 'Asia/Kolkata';
SET time = '2026-01-20 08:00:00';
INSERT INTO shop.part VALUES (1, 'nut', 1);
COMMIT;
