import itertools
import os
import pathlib
import time

import rowflow

rows = itertools.count()


@rowflow.node("gate")
def gate(_: str | None, *, folder: str, token: str) -> int:
    """Once its task has given some rows, says so, and waits for as long as the file `closed` is there."""
    if next(rows) == 5000:
        pathlib.Path(folder, f"task-{os.getpid()}").touch()
        while pathlib.Path(folder, "closed").exists():
            time.sleep(0.1)
    return len(token)


if __name__ == "__main__":
    rowflow.serve()
