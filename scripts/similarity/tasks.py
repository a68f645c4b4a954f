"""Labelled tasks: a table of names, and keys for which the right entries are known."""

import csv
import random
import zlib
from dataclasses import dataclass
from pathlib import Path

Name = tuple[str, ...]


@dataclass
class Task:
    title: str
    table: list[Name]
    keys: list[Name]
    # For each key, the positions in the table that are right. Many have none.
    truths: list[set[int]]


def strangers_of(task: Task) -> Task:
    """Some of the table's names against the rest, as when two lists have nothing in common."""
    places = random.Random(1).sample(range(len(task.table)), min(150, len(task.table) // 2))
    meant = {place for truth in task.truths if len(truth) > 1 for place in truth}
    keys = [task.table[place] for place in places if place not in meant]
    removed = set(keys)
    return Task(task.title, [name for name in task.table if name not in removed], keys, [set() for _ in keys])


def read_rows(path: Path) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def read_tasks(folder: Path) -> list[Task]:
    """Each task twice: whole, and without half of its table, so that many keys have no match.

    A task is a folder. The first column of its reference.csv is an id, and that of its rows.csv lists the ids
    that are right. The other columns are the name.
    """
    tasks = []
    for path in sorted(path for path in folder.iterdir() if path.is_dir()):
        whole, rows = read_rows(path / "reference.csv"), read_rows(path / "rows.csv")
        for table in (whole, [row for row in whole if zlib.crc32(row[0].encode()) & 256]):
            places = {row[0]: place for place, row in enumerate(table)}
            truths = [{places[id] for id in row[0].split() if id in places} for row in rows]
            tasks.append(Task(path.name, [tuple(r[1:]) for r in table], [tuple(r[1:]) for r in rows], truths))
    return tasks
