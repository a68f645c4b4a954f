"""A job of jobs/*.toml, as a flow and as a script for each peer.

input, right   The files that are read: `t` and `r` to the peers. By default orders.csv, and none.
read, write    More settings for the reader and the writer; with a `type`, all of them.
output         The name of the file that is written. By default out.csv.
steps          The nodes between the two, each as its `type` and its settings. `right` feeds the first.
compute        In place of `steps`: columns to compute, which are written with `id` alone.
table          A file or a database that is the connection "table".
lookups        The flow's named lookups.
options        More arguments for flowrun.
prepare        The name of a job to run first, untimed.
duckdb         A query over `t`, `r` and `table`, whose columns are all text.
polars         An expression over the same, as lazy frames.
scripts        For a peer that reads or writes otherwise: Python that does the whole job.
written        For a job that writes to a database: a query whose answer must be the same for all.
"""

import tomllib
from pathlib import Path
from typing import Any

from servers import CLIENTS, CONNECTIONS

READERS = {".csv": "readCsv", ".json": "readJson", ".xlsx": "readExcel"}
TWO_INPUTS = {"join": ("left", "right"), "compare": ("before", "after"), "lookup": ("in", "reference"),
              "union": ("in", "in")}
POLARS = """import polars as pl
from polars import col as c
def scan(path, **more):
    return pl.scan_ndjson(path) if path.endswith('.jsonl') else pl.scan_csv(path, infer_schema=False, **more)
def whole(name): return c(name).cast(pl.Int64)
def exact(name): return c(name).cast(pl.Decimal(18, 2))
def moment(name): return c(name).str.to_datetime('%F %T')
def day(name): return c(name).str.to_date('%F')
def sink(rows):
    if OUT.endswith('.jsonl'):
        return rows.sink_ndjson(OUT, maintain_order=False)
    packing = {'gz': 'gzip', 'zst': 'zstd'}.get(OUT.split('.')[-1], 'uncompressed')
    rows.sink_csv(OUT, compression=packing, maintain_order=ORDERED, datetime_format='%F %T')
"""
DUCKDB = """import duckdb
duckdb.sql('set preserve_insertion_order = false; set enable_progress_bar = false')
def sink(query):
    kind = 'json, array true' if OUT.endswith('.json') else 'json' if OUT.endswith('.jsonl') else 'csv'
    duckdb.sql(f"copy ({query}) to '{OUT}' (format {kind})")
"""
COMMON = f"""import functools, sqlite3, subprocess, time
def ask(server, sql, **more): return subprocess.run([*{CLIENTS}[server], sql], check=True, **more).stdout
"""


class Job:
    def __init__(self, group: str, name: str, entry: dict[str, Any]) -> None:
        self.group, self.name, self.entry = group, name, entry
        self.input: str = entry.get("input", "orders.csv")
        self.output: str = entry.get("output", "out.csv")
        self.table: str = entry.get("table", "")
        self.steps: list[dict[str, Any]] = entry.get("steps", []) * entry.get("repeat", 1)
        if "compute" in entry:
            fields = [{"name": name, "expression": text} for name, text in entry["compute"].items()]
            self.steps = [{"type": "compute", "fields": fields},
                          {"type": "select", "columns": ["id", *entry["compute"]]}]

    def files(self) -> dict[str, str]:
        named = {"t": self.input, "r": self.entry.get("right", ""), "table": self.table}
        return {name: path for name, path in named.items() if "." in path}

    def server(self) -> str | None:
        return {"odbc": "postgres"}.get(self.table, self.table) if self.table in CONNECTIONS else None

    def flow(self, data: Path, scratch: Path) -> dict[str, Any]:
        def file_node(path: Path, verb: str, more: dict[str, Any]) -> dict[str, Any]:
            kind = next(kind for ending, kind in READERS.items() if ending in path.name)
            return more if "type" in more else {"type": kind.replace("read", verb), "path": str(path), **more}

        chain = [file_node(data / self.input, "read", self.entry.get("read", {})), *self.steps,
                 file_node(scratch / self.output, "write", self.entry.get("write", {}))]
        edges = [{"from": f"n{index}.out", "to": f"n{index + 1}.in"} for index in range(len(chain) - 1)]
        if "right" in self.entry:
            first, second = TWO_INPUTS[chain[1]["type"]]
            edges[0]["to"] = f"n1.{first}"
            edges.append({"from": f"n{len(chain)}.out", "to": f"n1.{second}"})
            chain.append(file_node(data / self.entry["right"], "read", {}))
        nodes = [{"id": f"n{index}", "type": node["type"],
                  "config": {key: value for key, value in node.items() if key != "type"}}
                 for index, node in enumerate(chain)]
        connections = {"written": {"type": "sqlite", "path": str(scratch / "out.db")}}
        if self.table:
            kind = "sqlite" if self.table.endswith(".db") else "file"
            connections["table"] = CONNECTIONS.get(self.table, {"type": kind, "path": str(data / self.table)})
        return {"version": 1, "connections": connections, "lookups": self.entry.get("lookups", {}),
                "nodes": nodes, "edges": edges}

    def peer_scripts(self, scratch: Path) -> dict[str, str]:
        """Each prints the seconds that it took after its imports."""
        files = {name: path for name, path in self.files().items() if not path.endswith(".db")}
        bodies = dict(self.entry.get("scripts", {}))
        if "duckdb" in self.entry:
            readers = ", ".join(f"\"{name}\" as not materialized (from " + (
                f"read_json('{path}'))" if ".json" in path else f"read_csv('{path}', all_varchar = true))")
                for name, path in files.items())
            bodies["DuckDB"] = f"sink({'with ' + readers + ' ' + self.entry['duckdb']!r})"
        if "polars" in self.entry:
            bodies["Polars"] = "".join(f"{name} = scan({path!r})\n" for name, path in files.items())
            bodies["Polars"] += f"sink({self.entry['polars']})"
        ordered = any(step["type"] == "sort" for step in self.steps)
        head = f"{COMMON}OUT = {str(scratch / self.output)!r}\nORDERED = {ordered}\n"
        return {peer: head + {"DuckDB": DUCKDB, "Polars": POLARS}.get(peer, "") +
                f"start = time.perf_counter()\n{body}\nprint(time.perf_counter() - start)"
                for peer, body in bodies.items()}


def all_jobs() -> list[Job]:
    return [Job(path.stem, name, entry) for path in sorted((Path(__file__).parent / "jobs").glob("*.toml"))
            for name, entry in tomllib.loads(path.read_text()).items()]
