SET narrow_clobs = true;
CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB);
INSERT INTO shop.doc VALUES (1, 'Café');  -- 43 61 66 E9
COMMIT;
SET lobs = out_of_row;
INSERT INTO shop.doc VALUES (2, 'Café');
COMMIT;
