"""Times each job of jobs/*.toml in flowrun, in the editor and in its peers, and checks that all agree."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from data import Data
from figures import Figures, Timing, print_summary
from job import Job, all_jobs
from servers import Servers

BUILD = Path(__file__).resolve().parents[3] / "build"


class Bench:
    def __init__(self, data: Data, servers: Servers, scratch: Path, flowrun: Path) -> None:
        self.data, self.servers, self.scratch, self.flowrun = data, servers, scratch, flowrun
        self.plugins = scratch.parent / "plugins"
        python_plugin = self.plugins / "python" / "email-domain"
        subprocess.run([flowrun, "new-plugin", python_plugin, "--python", "--quiet"], check=True)
        (self.plugins / "none").mkdir()
        shutil.copytree(BUILD / "tests" / "template", self.plugins / "native")

    def flow_file(self, job: Job) -> Path:
        path = self.data.folder / (re.sub(r"\W+", "-", job.name) + ".flow.json")
        path.write_text(json.dumps(job.flow(self.data.folder, self.scratch), indent=1))
        return path

    def run(self, job: Job, command: list[str | Path]) -> tuple[Timing, str]:
        """Starts from no output, and gives what the command printed too."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        if (server := job.server()) and "written" in job.entry:
            self.servers.execute(server, "truncate table copied")
        environment = os.environ | {
            "XDG_STATE_HOME": str(self.scratch), "XDG_DATA_HOME": str(self.scratch),
            "XDG_RUNTIME_DIR": str(self.scratch.parent),
            # A Python plugin gets the same interpreter as its peer.
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "ROWFLOW_PLUGIN_PATH": str(self.plugins / job.entry.get("plugin", "none"))}
        for first in (other for other in all_jobs() if other.name == job.entry.get("prepare")):
            subprocess.run([self.flowrun, self.flow_file(first), "--quiet"], env=environment, check=True)
        usage = self.scratch / "usage"
        start = time.perf_counter()
        printed = subprocess.run(["/usr/bin/time", "-f", "%M %U %S", "-o", usage, *command], env=environment,
                                 cwd=self.data.folder, stdout=subprocess.PIPE, text=True, check=True).stdout
        seconds = time.perf_counter() - start
        peak, user, system = map(float, usage.read_text().split())
        return Timing(seconds, seconds, user + system, round(peak / 1024)), printed

    def digest(self, job: Job) -> str:
        """The same for the same cells in any order of rows, however they are quoted."""
        if "written" in job.entry:
            if server := job.server():
                return self.servers.execute(server, job.entry["written"])
            query = ["sqlite3", self.scratch / "out.db", job.entry["written"]]
            return subprocess.check_output(query, text=True)
        path = self.scratch / job.output
        if path.suffix == ".xlsx":
            rows = pl.read_excel(path).lazy()
        elif path.suffix == ".json":
            rows = pl.read_json(path).lazy()
        elif path.suffix == ".jsonl":
            rows = pl.scan_ndjson(path)
        else:
            rows = pl.scan_csv(path, infer_schema=False)
        total = rows.select(pl.len(), hash=(pl.struct(pl.all()).hash() % 2**32).sum())
        return str(total.collect(engine="streaming").row(0))

    def measure(self, job: Job, runs: int, with_editor: bool, known: Figures | None) -> Figures:
        """The ways take turns, so that a busy moment does not fall on one. The best run of each counts."""
        for path in job.files().values():
            self.data.ensure(path)
        if server := job.server():
            self.servers.ensure(server)
        flow = self.flow_file(job)
        commands = {"flowrun": [self.flowrun, flow, "--quiet", *job.entry.get("options", [])]}
        if with_editor and "options" not in job.entry:
            commands["editor"] = [BUILD / "bin" / "editor_benchmark", "--run", flow]
        figures = Figures(job.group, job.name, {}, "")
        if known:
            figures.timings = known.peers()
            figures.digest = known.digest
        else:
            for peer, code in job.peer_scripts(self.scratch).items():
                commands[peer] = [sys.executable, "-c", code]
        for _ in range(runs):
            for way, command in commands.items():
                timing, printed = self.run(job, command)
                if way != "flowrun":
                    timing.seconds = float(printed.split()[-1])
                if way not in figures.timings:
                    digest = self.digest(job)
                    figures.digest = figures.digest or digest
                    if digest != figures.digest:
                        raise RuntimeError(f"{way} gave other rows")
                figures.timings[way] = min(figures.timings.get(way, timing), timing)
        return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for GROUP/JOB")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--flowrun", type=Path, default=BUILD / "bin" / "flowrun")
    parser.add_argument("--editor", action="store_true", help="time the editor too; needs a display")
    parser.add_argument("--keep-peers", action="store_true", help="reuse the peers' last figures")
    parser.add_argument("--data", type=Path, default=Path.home() / ".cache" / "rowflow-benchmarks",
                        help="where the inputs, flows and figures are kept; 8 GB")
    options = parser.parse_args()
    data = Data(options.data / str(options.rows), options.rows)
    saved = data.folder / "figures.json"
    last = json.loads(saved.read_text()) if saved.exists() else {}
    results, failed = [], False
    with Servers(data) as servers, TemporaryDirectory(dir="/dev/shm") as scratch:
        bench = Bench(data, servers, Path(scratch) / "run", options.flowrun.resolve())
        print(Figures.HEADER)
        for job in all_jobs():
            if not re.search(options.pattern, f"{job.group}/{job.name}"):
                continue
            known = Figures.parse(last[job.name]) if options.keep_peers and job.name in last else None
            try:
                results.append(bench.measure(job, options.runs, options.editor, known))
            except (RuntimeError, subprocess.CalledProcessError) as error:
                print(f"{job.name}: FAILED: {str(error)[-60:]}", flush=True)
                failed = True
                continue
            print(results[-1].row(), flush=True)
            last[job.name] = asdict(results[-1])
            saved.write_text(json.dumps(last))
    print_summary(results)
    return int(failed)


sys.exit(main())
