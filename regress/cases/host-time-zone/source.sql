CREATE TABLE shop.part (id NUMBER PRIMARY KEY, made DATE);
SET timezone = 'Europe/Madrid';
SET time = '2026-01-20 08:00:00';
INSERT INTO shop.part VALUES (1, DATE '2026-01-20 09:00:00');
COMMIT;
