CREATE TABLE IF NOT EXISTS customers (
    customer_id INTEGER NOT NULL,
    name TEXT,
    city TEXT,
    valid_from DATE NOT NULL,
    valid_to DATE,
    PRIMARY KEY (customer_id, valid_from)
);
CREATE TABLE IF NOT EXISTS sales (
    order_id INTEGER PRIMARY KEY,
    day DATE NOT NULL,
    customer_id INTEGER NOT NULL,
    customer_since DATE NOT NULL,
    amount NUMERIC(12, 2) NOT NULL,
    FOREIGN KEY (customer_id, customer_since) REFERENCES customers (customer_id, valid_from)
);
CREATE TABLE IF NOT EXISTS rejects (day DATE, order_id INTEGER, reason TEXT);
