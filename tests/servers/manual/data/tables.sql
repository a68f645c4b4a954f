-- For SQLite, PostgreSQL and MariaDB alike.
CREATE TABLE customers (email VARCHAR(50) PRIMARY KEY, name VARCHAR(50));
INSERT INTO customers VALUES ('shop@elm.example', 'Elm Hardware');
CREATE TABLE stores (id INTEGER, country VARCHAR(2), closed_on DATE);
INSERT INTO stores VALUES (1, 'FR', NULL), (2, 'DE', '2025-12-31');
CREATE TABLE prices (sku VARCHAR(9), valid_from DATE, amount INTEGER);
INSERT INTO prices VALUES ('A', '2026-01-01', 5), ('A', '2026-03-01', 6);
CREATE TABLE items_north (sku VARCHAR(9), en VARCHAR(9));
INSERT INTO items_north VALUES ('A', 'Bolt');
CREATE TABLE orders (id INTEGER, updated_at TIMESTAMP);
INSERT INTO orders VALUES (1, '2026-03-14 09:30:00');
