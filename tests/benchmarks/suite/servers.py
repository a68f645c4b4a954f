"""Throwaway database servers on loopback, which hold the orders and the customers."""

import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from data import LOADED, TABLES, Data

PASSWORD = "s3cret/pw"
PORTS = {"postgres": 25442, "mariadb": 25443}
LOGIN = {"host": "127.0.0.1", "database": "test", "user": "tester", "password": PASSWORD}
CONNECTIONS = {
    "postgres": {"type": "postgres", "port": PORTS["postgres"], "tls": "off", **LOGIN},
    "mariadb": {"type": "mysql", "port": PORTS["mariadb"], "tls": "off", **LOGIN},
    "odbc": {"type": "odbc", "connectionString": "Driver={PostgreSQL Unicode};CommLog=0;Server=127.0.0.1;"
             f"Port={PORTS['postgres']};Database=test;UID=tester;PWD={PASSWORD};SSLMode=disable"},
}
# Each takes one statement as its last argument.
CLIENTS = {
    "postgres": ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1",
                 f"host=127.0.0.1 port={PORTS['postgres']} user=tester password={PASSWORD} dbname=test"
                 " sslmode=disable options=--datestyle=ISO", "-c"],
    "mariadb": ["mariadb", "--no-defaults", "--local-infile", "--quick", "--skip-ssl", "-h", "127.0.0.1",
                "-P", str(PORTS["mariadb"]), "-u", "tester", f"-p{PASSWORD}", "test", "-e"],
}


class Servers(ExitStack):
    def __init__(self, data: Data) -> None:
        super().__init__()
        self.data = data
        self.running: set[str] = set()

    def ensure(self, kind: str) -> None:
        if kind in self.running:
            return
        self.running.add(kind)
        folder = Path(self.enter_context(TemporaryDirectory()))
        folder.chmod(0o755)
        serve = Path(__file__).parents[2] / "servers" / "serve"
        server = self.enter_context(subprocess.Popen([serve, kind, folder, str(PORTS[kind])],
                                                     stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.callback(server.terminate)
        while subprocess.run([*CLIENTS[kind], "select 1"], capture_output=True).returncode != 0:
            if server.poll() is not None:
                raise RuntimeError(f"{kind} did not start")
            time.sleep(0.2)
        self.execute(kind, TABLES + "create table copied as select * from orders")
        for table in LOADED:
            self.data.ensure(f"{table}.csv")
            path = self.data.folder / f"{table}.csv"
            if kind == "postgres":
                self.execute(kind, f"\\copy {table} from '{path}' csv header")
                self.execute(kind, f"vacuum (freeze, analyze) {table}")
                self.execute(kind, "checkpoint")
            else:
                self.execute(kind, "set unique_checks = 0, foreign_key_checks = 0;"
                             f" load data local infile '{path}'"
                             f" into table {table} character set utf8mb4 fields terminated by ','"
                             f" optionally enclosed by '\"' ignore 1 lines; analyze table {table}")

    def execute(self, kind: str, sql: str) -> str:
        return subprocess.run([*CLIENTS[kind], sql], stdout=subprocess.PIPE, text=True, check=True).stdout
