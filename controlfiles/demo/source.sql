-- What the demo's logs hold. They are generated from this text, not recorded from Oracle:
--   go test ./regress -run TestDemo -update
SET version = 19;
SET name = 'DEMO';
SET time = '2026-03-02 09:00:00';

CREATE TABLE shop.customers (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40) NOT NULL, city VARCHAR2(40));
CREATE TABLE shop.orders (id NUMBER(10) PRIMARY KEY, customer_id NUMBER(10), placed DATE, amount NUMBER(12,2), status VARCHAR2(10));
CREATE TABLE shop.tmp_basket (id NUMBER(10) PRIMARY KEY, item VARCHAR2(40));

INSERT INTO shop.customers VALUES (1, 'Harbour Books', 'Lisbon'), (2, 'Café Öst', 'Malmö'), (3, 'Northern Tools', NULL);
COMMIT;

INSERT INTO shop.tmp_basket VALUES (1, 'not selected');
INSERT INTO shop.orders VALUES (100, 1, DATE '2026-03-02 09:00:01', 249.90, 'NEW');
B: INSERT INTO shop.orders VALUES (101, 2, DATE '2026-03-02 09:00:01', 18.50, 'NEW');
C: INSERT INTO shop.orders VALUES (102, 3, DATE '2026-03-02 09:00:01', 9999, 'MISTAKE');
COMMIT;
ALTER SYSTEM SWITCH LOGFILE;

C: ROLLBACK;
B: COMMIT;
INSERT INTO shop.orders VALUES (103, 3, DATE '2026-03-02 09:00:04', 1200, 'NEW');
UPDATE shop.orders SET status = 'SHIPPED' WHERE id = 100;
UPDATE shop.customers SET city = 'Tromsø' WHERE id = 3;
COMMIT;
DELETE FROM shop.orders WHERE id = 101;
COMMIT;
