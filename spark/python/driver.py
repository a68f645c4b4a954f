"""Runs the stages of `flowrun --spark` on Apache Spark.

It knows nothing of flows or rows. Each task starts a flowrun, feeds it blocks, and hands the blocks that it
writes to Spark's shuffle. spark/cluster.h describes both, and the requests that come on standard input.
"""

import functools
import importlib
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from typing import Any

# A block's size, the task that gets it, its exchange, and what only flowrun reads.
HEADER = "=III12x"
HEADER_SIZE = struct.calcsize(HEADER)
RESULT = 0xFFFFFFFF
SECONDS_FOR_FIRST_WORKER = 600
# Java only moves blocks here, so its optimising compiler would take more time than it saves.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1"

Block = tuple[int, bytes]
Json = dict[str, Any]


class Refusal(Exception):
    """Its message is for the user."""


def run_task(command: list[str], stage: Json, task: int, blocks: Iterable[Block]) -> Iterator[Block]:
    if task >= stage["tasks"]:
        return
    folder = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
    with tempfile.TemporaryFile(dir=folder) as given, tempfile.TemporaryFile() as messages:
        given.write(f"{stage['ticket']}\n{task}\n".encode())
        for _, block in blocks:
            if struct.unpack_from(HEADER, block)[2] in stage["exchanges"]:
                given.write(block)
        given.flush()
        with subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, stderr=messages) as process:
            assert process.stdout
            try:
                while len(header := process.stdout.read(HEADER_SIZE)) == HEADER_SIZE:
                    size, part, _ = struct.unpack(HEADER, header)
                    yield stage["mostTasks"] if part == RESULT else part, header + process.stdout.read(size)
            except BaseException:
                process.kill()
                raise
        if process.returncode != 0:
            messages.seek(0)
            said = " ".join(messages.read().decode(errors="replace").split())[-2000:]
            raise Refusal(f"flowrun ended with status {process.returncode} on a worker. {said}")


def missing_on_worker(command: list[str], folder: str, _: object) -> list[str]:
    if not os.access(command[0], os.X_OK):
        return [f"A worker has no {command[0]}. Install Rowflow at the same path on every machine."]
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        return [f"A worker cannot write in {folder}. Name a folder that all machines share with --spark-dir, "
                "and run the workers as the same user as flowrun."]
    return []


def part_of(key: int) -> int:
    return key


class Driver:
    def __init__(self, job: Json) -> None:
        self.job = job
        self.context: Any = None
        self.shuffled: dict[int, Any] = {}

    def start(self, folder: str) -> Json:
        try:
            pyspark = importlib.import_module("pyspark")
        except ImportError:
            raise Refusal(f"--spark needs PySpark, which {sys.executable} does not have. Install it, as with "
                          "`conda install -c conda-forge pyspark`, and set PYSPARK_PYTHON to its Python.")
        master = self.job["master"]
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        if master.startswith("local"):
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        if "spark.local.dir" not in self.job["properties"]:
            # What Spark keeps on this machine then goes with the job's folder, even after a kill.
            os.environ.setdefault("SPARK_LOCAL_DIRS", folder)
        # Through variables, since Spark's properties for this would replace those that the cluster has.
        os.environ["SPARK_SUBMIT_OPTS"] = f"{JAVA_OPTIONS} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"
        conf = pyspark.SparkConf().setMaster(master).setAppName(self.job["name"])
        conf.setExecutorEnv("JDK_JAVA_OPTIONS", JAVA_OPTIONS)
        # A second copy of a task would go past its share of a connection's limits.
        conf.setAll([("spark.speculation", "false"), ("spark.ui.enabled", "false"),
                     ("spark.ui.showConsoleProgress", "false"), *self.job["properties"].items()])
        try:
            self.context = pyspark.SparkContext(conf=conf)
        except Exception as error:
            raise Refusal(f"Spark did not start with the master {master}: {cause_of(error)} "
                          "Check the master's address, and that Java is installed.")

        timer = threading.Timer(SECONDS_FOR_FIRST_WORKER, self.context.cancelAllJobs)
        timer.daemon = True
        timer.start()
        try:
            check = functools.partial(missing_on_worker, self.job["command"], folder)
            missing = self.context.parallelize([], 2).mapPartitions(check).collect()
        except Exception as error:
            if "cancelled as part of cancellation of all jobs" in str(error):
                raise Refusal(f"No worker of {master} took a task within {SECONDS_FOR_FIRST_WORKER} s. "
                              "Check that one has a free core and enough memory.")
            raise
        timer.cancel()
        if missing:
            raise Refusal(missing[0])
        return {"cores": self.context.defaultParallelism}

    def run(self, stage: Json) -> Json:
        # The results travel as one more part, so that a stage runs once for them and for its blocks.
        last = stage["mostTasks"]
        inputs = [self.shuffled[sender] for sender in stage["senders"]]
        nothing = self.context.parallelize([], stage["tasks"])
        given = functools.reduce(lambda some, more: some.union(more), inputs or [nothing])
        if inputs and given.getNumPartitions() != last + 1:
            raise Refusal("This version of Spark does not keep the parts of a union together.")
        self.context.setJobDescription(f"{self.job['name']}, stage {stage['stage']}")
        blocks = given.mapPartitionsWithIndex(functools.partial(run_task, self.job["command"], stage))
        if stage["shuffles"]:
            self.shuffled[stage["stage"]] = blocks = blocks.partitionBy(last + 1, part_of)
        results = self.context.runJob(blocks, iter, [last] if stage["shuffles"] else None)
        return {"results": [json.loads(block[HEADER_SIZE:]) for _, block in results]}


def cause_of(error: Exception) -> str:
    """The line that matters in the traces of Python and Java."""
    text = str(error)
    found = re.findall(r"Refusal: (.*)", text) or re.findall(r"\w(?:Exception|Error): (.*)", text)
    return str(found[0] if found else text.strip().partition("\n")[0]).rstrip(". ") + "."


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    driver = Driver(json.loads(sys.stdin.readline()))
    while request := json.loads(sys.stdin.readline()):
        try:
            answer = driver.start(request["folder"]) if "folder" in request else driver.run(request)
        except Refusal as refusal:
            answer = {"error": str(refusal)}
        except Exception as error:
            answer = {"error": f"Spark gave up: {cause_of(error)}"}
        print("\x1e" + json.dumps(answer), file=answers, flush=True)
    driver.context.stop()


if __name__ == "__main__":
    main()
