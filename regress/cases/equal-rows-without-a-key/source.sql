CREATE TABLE shop.part (code VARCHAR2(5), note VARCHAR2(5));
INSERT INTO shop.part VALUES ('a', NULL), ('a', NULL), ('b', NULL);
COMMIT;
A: UPDATE shop.part SET code = 'a' WHERE code = 'b';
A: COMMIT;
