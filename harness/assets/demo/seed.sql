-- A small shop, for SQLite and DuckDB alike. The rows are awkward on purpose: two customers share a name,
-- guests order with no customer, an order lists one product twice, prices tie, and orders fall on either
-- side of midnight.

CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT,
    country TEXT NOT NULL,
    city TEXT,
    joined_on DATE NOT NULL
);

CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    price DOUBLE PRECISION NOT NULL,
    stock INTEGER NOT NULL
);

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER REFERENCES customers (id),
    status TEXT NOT NULL,
    placed_at_utc TIMESTAMP NOT NULL,
    shipping_fee DOUBLE PRECISION NOT NULL,
    coupon TEXT
);

CREATE TABLE order_items (
    order_id INTEGER NOT NULL REFERENCES orders (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL,
    unit_price DOUBLE PRECISION NOT NULL
);

CREATE TABLE payments (
    id INTEGER PRIMARY KEY,
    order_id INTEGER NOT NULL REFERENCES orders (id),
    method TEXT NOT NULL,
    amount DOUBLE PRECISION NOT NULL
);

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    product_id INTEGER NOT NULL REFERENCES products (id),
    customer_id INTEGER REFERENCES customers (id),
    rating INTEGER
);

INSERT INTO customers VALUES
    (1, 'Ana Silva', 'ana@example.com', 'Portugal', 'Lisbon', '2023-03-14'),
    (2, 'Ben Carter', 'ben@example.org', 'Canada', 'Toronto', '2023-06-02'),
    (3, 'Chiyo Tanaka', 'chiyo@example.com', 'Japan', 'Tokyo', '2023-12-31'),
    (4, 'Dara O''Neill', NULL, 'Ireland', 'Cork', '2024-01-01'),
    (5, 'Emil Weber', 'emil@example.net', 'Germany', NULL, '2024-01-19'),
    (6, 'Farah Aziz', 'farah@example.com', 'Canada', 'Toronto', '2024-02-10'),
    (7, 'Ben Carter', NULL, 'Ireland', 'Dublin', '2024-02-27'),
    (8, 'Hugo Martins', 'hugo@example.org', 'Portugal', 'Porto', '2023-09-08'),
    (9, 'Ines Roy', NULL, 'Canada', NULL, '2024-03-21'),
    (10, 'Jun Mori', 'jun@example.net', 'Japan', 'Osaka', '2022-11-30');

INSERT INTO products VALUES
    (1, 'Kettle', 'Kitchen', 35.0, 12),
    (2, 'Teapot', 'Kitchen', 24.5, 0),
    (3, 'Mug', 'Kitchen', 8.0, 60),
    (4, 'Desk Lamp', 'Office', 42.0, 7),
    (5, 'Notebook', 'Office', 4.5, 150),
    (6, 'Fountain Pen', 'Office', 24.5, 18),
    (7, 'Tent', 'Outdoors', 120.0, 3),
    (8, 'Hammock', 'Outdoors', 120.0, 0),
    (9, 'Backpack', 'Outdoors', 65.0, 9),
    (10, 'Stapler', 'Office', 9.5, 25);

INSERT INTO orders VALUES
    (1, 1, 'delivered', '2023-12-31 23:30:00', 5.0, NULL),
    (2, 2, 'delivered', '2024-01-01 00:00:00', 5.0, 'WELCOME'),
    (3, 3, 'delivered', '2024-01-15 09:12:00', 12.0, NULL),
    (4, 1, 'cancelled', '2024-01-31 18:45:00', 5.0, NULL),
    (5, NULL, 'delivered', '2024-02-01 03:20:00', 7.5, 'WELCOME'),
    (6, 4, 'delivered', '2024-02-14 12:00:00', 0.0, 'FREESHIP'),
    (7, 3, 'delivered', '2024-02-29 15:30:00', 12.0, NULL),
    (8, 6, 'shipped', '2024-02-29 23:59:59', 7.5, 'WELCOME'),
    (9, 2, 'shipped', '2024-03-01 08:05:00', 5.0, NULL),
    (10, 5, 'cancelled', '2024-03-01 16:40:00', 7.5, NULL),
    (11, 7, 'delivered', '2024-03-09 10:10:00', 0.0, 'FREESHIP'),
    (12, 1, 'shipped', '2024-03-18 14:25:00', 5.0, 'SPRING'),
    (13, NULL, 'pending', '2024-03-31 22:00:00', 7.5, NULL),
    (14, 6, 'pending', '2024-04-01 02:15:00', 5.0, NULL);

INSERT INTO order_items VALUES
    (1, 1, 1, 35.0), (1, 3, 4, 8.0),
    (2, 4, 1, 42.0), (2, 5, 3, 4.5), (2, 6, 1, 24.5),
    (3, 2, 1, 24.5), (3, 3, 2, 8.0), (3, 3, 1, 6.0),
    (4, 7, 1, 120.0),
    (5, 5, 10, 4.0),
    (6, 7, 1, 110.0), (6, 9, 1, 65.0),
    (7, 1, 1, 35.0), (7, 2, 1, 24.5),
    (8, 3, 2, 8.0),
    (9, 9, 2, 65.0), (9, 5, 2, 4.5),
    (10, 4, 1, 42.0),
    (11, 7, 1, 120.0), (11, 3, 2, 8.0),
    (12, 6, 2, 22.0), (12, 5, 1, 4.5),
    (13, 1, 1, 35.0),
    (14, 4, 2, 42.0);

INSERT INTO payments VALUES
    (1, 1, 'card', 72.0),
    (2, 2, 'card', 60.0), (3, 2, 'voucher', 25.0),
    (4, 3, 'transfer', 58.5),
    (5, 5, 'card', 47.5),
    (6, 6, 'card', 87.5), (7, 6, 'card', 87.5),
    (8, 7, 'transfer', 71.5),
    (9, 8, 'voucher', 23.5),
    (10, 9, 'card', 144.0),
    (11, 11, 'card', 111.0), (12, 11, 'voucher', 25.0),
    (13, 12, 'transfer', 53.5);

INSERT INTO reviews VALUES
    (1, 1, 1, 5), (2, 1, 3, 4),
    (3, 2, 3, NULL),
    (4, 3, 1, 5), (5, 3, 3, 2), (6, 3, 6, NULL), (7, 3, NULL, 5),
    (8, 4, 2, 3),
    (9, 5, 2, 4), (10, 5, NULL, 1),
    (11, 7, 4, 5), (12, 7, 7, 4);
