CREATE TABLE shop.customers (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40) NOT NULL, city VARCHAR2(40));
CREATE TABLE shop.orders (id NUMBER(10) PRIMARY KEY, customer_id NUMBER(10), placed DATE, amount NUMBER(12,2), status VARCHAR2(10));
CREATE TABLE shop.tmp_basket (id NUMBER(10) PRIMARY KEY, item VARCHAR2(40));
