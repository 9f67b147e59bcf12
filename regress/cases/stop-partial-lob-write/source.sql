CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, body CLOB);
INSERT INTO shop.part VALUES (1, REPEAT('x', 9000));
COMMIT;
DBMS_LOB.APPEND(body, 'more') ON shop.part;
COMMIT;
