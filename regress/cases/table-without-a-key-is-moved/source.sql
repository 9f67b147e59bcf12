CREATE TABLE shop.note (body VARCHAR2(40));
INSERT INTO shop.note VALUES ('before');
COMMIT;
ALTER TABLE shop.note MOVE;
