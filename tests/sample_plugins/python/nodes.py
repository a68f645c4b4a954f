"""A node of each shape, and one that misbehaves as its rows tell it to."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import rowflow

total = Decimal(0)
lines: dict[str, list[str]] = {}


@rowflow.node("echo")
def echo(text: str | None) -> tuple[str | None, str]:
    return text, ascii(text)


@rowflow.node("echoTypes")
def echo_types(*values: object) -> tuple[object, ...]:
    return *values, " ".join(type(value).__name__ for value in values)


@rowflow.node("words")
def words(text: str | None, *, separator: str) -> Iterator[str | rowflow.To]:
    if text is None:
        yield rowflow.To("blank")
    for word in (text or "").split(separator):
        if word == "bad":
            raise ValueError("a bad word")
        if word.isalpha():
            yield word


@rowflow.node("runningTotal")
def running_total(*values: Decimal) -> Decimal:
    global total
    total += sum(values)
    return total


@rowflow.node("readLines")
def read_lines(*, path: str) -> Iterator[str]:
    yield from Path(path).read_text().split()


@rowflow.node("writeLines")
def write_lines(text: str, *, path: str) -> None:
    lines.setdefault(path, []).append(text)


@rowflow.node("obey")
def obey(order: str, *, token: str, path: str, preview: bool) -> object:
    match order:
        case "print":
            print('\x1e{"outputs": {}}', "the token is", token)
            os.write(1, b"below Python\n" + sys.stdin.buffer.read())
        case "flood":
            print("chatter\n" * 100_000 + "the last word")
        case "exit":
            sys.exit(f"giving up on {token}")
        case "crash":
            print("about to crash")
            os.kill(os.getpid(), signal.SIGKILL)
        case "slow":
            time.sleep(0.05)
        case "start":
            Path(path).write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '60']).pid}\n")
        case "hang":
            while True:
                print("still here")
                time.sleep(0.2)
        case "secrets":
            return sum(name.startswith("ROWFLOW_SECRET_") for name in os.environ)
        case "preview":
            return int(preview)
        case "half":
            return 0.5
        case "echo":
            return "x" * 76 + token
        case "huge":
            return 2**63
        case "list":
            return [1]
        case "surrogate":
            return "\ud800"
        case "nowhere":
            return rowflow.To("nowhere")
    return 1


class NAType:
    """As pandas has it."""


class NaTType(datetime):
    def __ne__(self, other: object) -> bool:
        return True


@rowflow.node("giveOdd")
def give_odd(name: str) -> tuple[object, ...]:
    infinity = float("inf")
    if name.startswith("infinite"):
        return (infinity if name.endswith("text") else None, None, -infinity, None, None,
                [Decimal(infinity)] if name.endswith("json") else None)
    missing = {"nan": float("nan"), "decimal": Decimal("sNaN"), "NA": NAType(), "NaT": NaTType(1, 1, 1)}[name]
    return *[missing] * 5, {"a": [1, missing]}


@rowflow.node("misfit")
def misfit(one: str, two: str) -> None:
    pass


if "SAMPLE_BANNER" in os.environ:
    print("a banner", end="")
rowflow.serve()
for name, texts in lines.items():
    Path(name).write_text(" ".join(texts) + "\n")
