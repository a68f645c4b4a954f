"""The inputs of the jobs. Each is made on first use, and is the same for the same number of rows."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl

MACROS = """
create macro pick(i, salt, n) as (hash(i * 31 + salt, salt) % n::ubigint)::bigint;
create macro one_of(i, salt, items) as items[1 + pick(i, salt, len(items))];
create macro address(n) as 'client.' || n || '@firm' || n % 11 || '.example';
create macro name(n) as one_of(n, 1, ['Иван ', 'Ελένη ', 'Zoë ', 'Łucja ', '山田 ', 'Åsa '])
    || one_of(n, 2, ['Петров', 'Müller', 'Νικολάου', 'Ibáñez', '太郎']) || ' ' || n;
create macro prose(i, salt, words) as list_aggregate(list_transform(range(words), lambda w:
    one_of(i * 997 + w, salt, [
           'the', 'parcel', 'Arrived', 'late,', 'and', 'was', 'returned', 'Invoice', 'number', 'customer',
           'asked', 'for', 'a', 'refund.', 'Thanks', 'again', 'of', 'delivery', 'to', 'warehouse'])),
    'string_agg', ' ');
create view orders as select i as id,
    timestamp '2025-01-01' + to_seconds(pick(i, 1, 63000000)) as placed,
    date '2025-01-01' + pick(i, 2, 800)::int as due,
    if(pick(i, 3, 4) = 0, upper(address(pick(i, 4, {keys} * 1.05))),
       address(pick(i, 4, {keys} * 1.05))) as email,
    'ART-' || lpad(pick(i, 5, 30000)::text, 5, '0') as item,
    1 + pick(i, 6, 30) as units,
    ((1 + pick(i, 7, 90000)) / 100)::decimal(18, 2) as price,
    one_of(i, 8, ['DE', 'FR', 'US', 'GB', 'ES', 'IT', 'NL', 'PL', 'SE', 'BR', 'MX', 'JP']) as country,
    one_of(i, 9, [null, null, null, ' ring twice ', 'back door, 2nd floor', 'fragile', 'à côté']) as note
    from range(1, {rows} + 1) t(i);
create view customers as select address(i) as email, 'Firm ' || hex(i * 7919) as firm, 'tier' || i % 4 as tier
    from range({keys}) t(i);
create view events as select id, email, units, price, note,
    {{'city': 'City ' || id % 900, 'level': units % 5}} as profile,
    list_slice([item, country, 'sale', 'new'], 1, 1 + id % 3) as tags from orders;
"""

WIDE = ", ".join(f"pick(i, {n}, 100000) as c{n}" if n % 3 else f"'v' || pick(i, {n}, 5000) as c{n}"
                 for n in range(3, 201))

# What DuckDB writes into each file, and with which options.
FILES = {
    "orders.csv": ("from orders", ""),
    "orders.csv.gz": ("from orders", ""),
    "orders.csv.zst": ("from orders", ""),
    "quoted.csv": ("from orders", "force_quote *, new_line '\\r\\n'"),
    "local.csv": ("select id, strftime(due, '%d.%m.%Y') as due, email, units,"
                  " replace(price::text, '.', ',') as price from orders", "delimiter ';'"),
    "amounts.csv": ("select id, country, format(if(id % 7 = 0, '(${{:,.2f}})', '${{:,.2f}}'),"
                    " (price * units)::double) as amount from orders", ""),
    "customers.csv": ("from customers", ""),
    "contacts.csv": ("select email, firm || ' desk ' || d as desk from customers, range(3) t(d)", ""),
    "parcels.csv": ("select id, 'P' || pick(id, 20, 1e9) as parcel from orders where id % 10 > 0"
                    " order by hash(id)", ""),
    "revised.csv": ("select * replace (if(id % 1000 = 1, id + {rows}, id) as id,"
                    " if(id % 100 = 2, units + 1, units) as units) from orders", ""),
    "tariffs.csv": ("select distinct item, country, 'duty ' || hash(item, country) % 97 as duty from orders"
                    " where id % 5 = 0", ""),
    "bands.csv": ("select (i / 10)::decimal(18, 2) as low, ((i + 1) / 10)::decimal(18, 2) as high,"
                  " 'band ' || i as band from range(9001) t(i)", ""),
    "countries.csv": ("select distinct country as code, 'Land of ' || country as land from orders", ""),
    "events.jsonl": ("from events", ""),
    "events.json": ("select * exclude (profile, tags) from events", "array true"),
    "flat.jsonl": ("select * exclude (profile, tags) from events", ""),
    "wide.csv": ("select i as id, address(pick(i, 4, {keys})) as email, " + WIDE +
                 " from range({rows} // 10) t(i)", ""),
    "long.csv": ("select i as id, address(pick(i, 4, {keys})) as email,"
                 " 'Ticket ' || pick(i, 5, {rows} // 20) || ' ' || p.body as body"
                 " from range({rows} // 10) t(i)"
                 " join (select n, prose(n, 1, 50 + n % 300) as body from range(2000) t(n)) p"
                 " on p.n = pick(i, 5, {rows} // 20) % 2000 order by i", ""),
    "names.csv": ("select i as id, name(pick(i, 4, {keys} * 1.05)) as person, pick(i, 6, 30) as units"
                  " from range({rows}) t(i)", ""),
    "people.csv": ("select lower(name(i)) as person, 'tier' || i % 4 as tier from range({keys}) t(i)", ""),
    "one_key.csv": ("select * replace (address(7) as email) from orders", ""),
    "sparse.csv": ("select id, " + ", ".join(
        f"if(pick(id, {30 + n}, 10) = 0, {column}, null) as {column}"
        for n, column in enumerate("placed due email item units price country note".split())
    ) + " from orders", ""),
}


class Data:
    def __init__(self, folder: Path, rows: int) -> None:
        self.folder, self.rows = folder, rows
        self.keys = max(rows // 25, 40)
        folder.mkdir(parents=True, exist_ok=True)
        self.database = duckdb.connect()
        self.database.execute("set enable_progress_bar = false;" + self.sized(MACROS))

    def sized(self, sql: str) -> str:
        return sql.format(rows=self.rows, keys=self.keys)

    def ensure(self, name: str) -> None:
        """Makes the file, or the folder of a pattern, and brings it into the page cache."""
        path = self.folder / name.split("/")[0]
        if not path.exists():
            unfinished = path.with_name("unfinished-" + path.name)
            subprocess.run(["rm", "-rf", unfinished], check=True)
            self.make(path.name, unfinished)
            unfinished.rename(path)
        subprocess.run(["find", path, "-type", "f", "-exec", "cat", "{}", "+"], stdout=subprocess.DEVNULL,
                       check=True)

    def make(self, name: str, path: Path) -> None:
        if name in FILES:
            query, options = FILES[name]
            kind = "json" if ".json" in name else "csv"
            self.database.execute(f"copy ({self.sized(query)}) to '{path}' (format {kind}, {options})"
                                  .replace(", )", ")"))
            return
        self.ensure("orders.csv")
        orders = self.folder / "orders.csv"
        if name in ("latin1.csv", "utf16.csv"):
            encoding = "UTF-16" if name == "utf16.csv" else "ISO-8859-1"
            subprocess.run(["iconv", "-f", "UTF-8", "-t", encoding, "-o", path, orders], check=True)
        elif name == "sheet.csv":
            pl.read_csv(orders, infer_schema=False, n_rows=self.rows // 25).drop("placed").write_csv(path)
        elif name == "sheet.xlsx":
            self.ensure("sheet.csv")
            pl.read_csv(self.folder / "sheet.csv", try_parse_dates=True).drop("price").write_excel(path)
        elif name == "parts":
            path.mkdir()
            rows = pl.read_csv(orders, infer_schema=False, n_rows=max(self.rows // 5, 1000))
            for number, part in enumerate(rows.iter_slices(100)):
                part.write_csv(path / f"{number:05}.csv")
        elif name == "shop.db":
            self.ensure("customers.csv")
            with closing(sqlite3.connect(path)) as database:
                database.executescript(TABLES)
            imports = [f".import --csv --skip 1 {self.folder / table}.csv {table}" for table in LOADED]
            nulls = "update orders set note = null where note = ''"
            subprocess.run(["sqlite3", path, *imports, nulls], check=True)
        else:
            raise KeyError(name)


LOADED = ("orders", "customers")
TABLES = """
create table orders (id bigint primary key, placed varchar(19), due date, email varchar(60), item varchar(9),
    units int, price varchar(9), country varchar(2), note varchar(40));
create table customers (email varchar(60) primary key, firm varchar(40), tier varchar(8));
"""
