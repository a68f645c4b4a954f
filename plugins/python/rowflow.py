"""Makes a Python function a Rowflow node. Needs Python 3.11 and nothing else.

    import rowflow

    @rowflow.node("shout")
    def shout(text: str | None, *, suffix: str) -> str | None:
        return None if text is None else text.upper() + suffix

    rowflow.serve()

Positional parameters take the manifest's input columns, and keyword-only ones the settings of those
names, or `preview`. The result is the value of the first output's new column, a tuple if it has several,
or a `To`. A generator gives any number of such rows. An exception sends the row to the error port.
"""

import faulthandler
import functools
import inspect
import itertools
import json
import math
import numbers
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, BinaryIO, TypeVar

__all__ = ["To", "node", "serve"]

_PROTOCOL = 1
_Function = TypeVar("_Function", bound=Callable[..., object])
_Message = dict[str, Any]
_functions: dict[str, Callable[..., Any]] = {}


class To:
    """A row for the output `port`, with a value for each of that output's new columns."""

    __slots__ = ("port", "values")

    def __init__(self, port: str, *values: object) -> None:
        self.port = port
        self.values = values


def node(type_name: str) -> Callable[[_Function], _Function]:
    """Makes the function the code of the manifest's node of this type."""

    def register(function: _Function) -> _Function:
        _functions[type_name] = function
        return function

    return register


def serve() -> None:
    """Answers Rowflow until the node's rows have ended. If the run fails first, this does not return."""
    if sys.stdin.isatty():
        sys.exit("Rowflow starts this program. Run a flow that has its node, with flowrun --plugin-path.")
    requests, answers = _take_standard_streams()
    # After a crash or a timeout, the last messages then say where the function was.
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)

    greeting = json.loads(requests.readline())
    if greeting["protocol"] != _PROTOCOL:
        sys.exit(f"This rowflow.py speaks protocol {_PROTOCOL}, not {greeting['protocol']}.")
    served = _Node(greeting)
    writing = threading.Lock()
    ended = threading.Event()

    def send(line: str) -> None:
        with writing:
            answers.write(b"\x1e" + line.encode() + b"\n")
            answers.flush()

    def report_progress() -> None:
        """A slow function is not a hung one, however many rows a batch has."""
        progress = served.progress()
        while not ended.wait(min(greeting["settings"]["timeoutMs"] / 10_000, 1)):
            if served.progress() != progress:
                progress = served.progress()
                send("")

    reporter = threading.Thread(target=report_progress)
    reporter.start()
    try:
        for line in requests:
            request = json.loads(line)
            if request.get("end"):
                return
            send(json.dumps(served.answer(request), separators=(",", ":")))
    finally:
        ended.set()
        reporter.join()
    sys.exit("Rowflow went away before the end of the rows.")


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the two pipes from the node's code, whose prints then go among the messages."""
    streams = os.fdopen(os.dup(0), "rb", buffering=1 << 18), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams


# In Python a NaN mostly stands for a missing value. This one came in as a float, and may go out as it came.
_GIVEN_NAN = float("nan")

_READERS: dict[str, Callable[[str], object]] = {
    "bool": lambda text: text == "true",
    "int": int,
    "decimal": Decimal,
    "float": lambda text: _GIVEN_NAN if text == "NaN" else float(text),
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "instant": datetime.fromisoformat,
    "json": json.JSONDecoder(parse_float=Decimal).decode,
    "bytes": lambda text: bytes.fromhex(text[2:]),
}


# Their values are never missing or infinite, which spares most cells the slow checks.
_PLAIN_TYPES = {int, date, datetime, bytes}


def _is_missing(value: Any) -> bool:
    """For NaN, and for pandas' and NumPy's NA, NaT and masked, which are known by name to import neither."""
    if isinstance(value, Decimal):
        return value.is_nan()
    name = type(value).__name__
    if name == "datetime64" or isinstance(value, (float, date, numbers.Real)):
        return bool(value != value)
    return name in ("NAType", "MaskedConstant")


def _is_infinite(value: object) -> bool:
    return isinstance(value, (float, Decimal, numbers.Real)) and str(value).lstrip("-") in ("inf", "Infinity")


def _spell(value: object) -> str | None:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if type(value) is float and math.isfinite(value) or type(value) is Decimal and value.is_finite():
        return str(value)
    if type(value) not in _PLAIN_TYPES:
        if _is_missing(value):
            return None
        if _is_infinite(value):
            raise ValueError("only a float column takes an infinity")
    if isinstance(value, (int, date, float, Decimal, numbers.Real)):
        return str(value)
    if isinstance(value, (bytes, bytearray)):
        return "\\x" + value.hex()
    raise TypeError(f"a {type(value).__name__} does not fit this column")


def _spell_float(value: object) -> str | None:
    if type(value) is float:
        return None if math.isnan(value) and value is not _GIVEN_NAN else str(value)
    return str(value) if _is_infinite(value) else _spell(value)


def _spell_key(key: object) -> str:
    if (text := _spell(key)) is None:
        raise ValueError("a missing value cannot be a key")
    return json.dumps(text)


def _spell_json(value: object) -> str | None:
    """As json.dumps, which would not keep a Decimal exact."""
    if isinstance(value, dict):
        members = (f"{_spell_key(key)}:{_spell_json(item) or 'null'}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([_spell_json(item) or "null" for item in value]) + "]"
    if value is None or (text := _spell(value)) is None:
        return None
    return text if isinstance(value, (int, float, Decimal, numbers.Real)) else json.dumps(text)


def _describe(error: Exception) -> str:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [f" ({os.path.basename(file)}, line {line})" for file, line in frames if file != __file__]
    text = f"{type(error).__name__}: {error}{own[0] if own else ''}."
    return text.encode(errors="replace").decode()


class _Batch:
    """The errors of one request. A source has no row to blame, so there the first one ends the program."""

    def __init__(self, is_source: bool) -> None:
        self.is_source = is_source
        self.errors: dict[int, str] = {}

    def fail(self, row: int, error: Exception, context: str = "") -> None:
        if self.is_source:
            raise error
        self.errors.setdefault(row, context + _describe(error))

    def convert(self, change: Callable[[Any], object], column: _Message, rows: Sequence[int],
                cells: Sequence[object]) -> list[object]:
        changed: list[object] = []
        for row, cell in zip(rows, cells):
            try:
                changed.append(None if cell is None else change(cell))
            except Exception as error:
                changed.append(None)
                self.fail(row, error, f'column "{column["name"]}": ')
        return changed

    def read(self, column: _Message, cells: Sequence[object]) -> Sequence[object]:
        reader = _READERS.get(column["type"])
        return self.convert(reader, column, range(len(cells)), cells) if reader else cells

    def spell(self, column: _Message, rows: list[int], values: Sequence[object]) -> Sequence[object]:
        if column["type"] == "json":
            return self.convert(_spell_json, column, rows, values)
        if set(map(type, values)) <= {str, type(None)}:
            return values
        return self.convert(_spell_float if column["type"] == "float" else _spell, column, rows, values)


class _Output:
    """The rows of one answer on one port."""

    def __init__(self, declared: _Message) -> None:
        self.name: str = declared["name"]
        self.columns: list[_Message] = declared["columns"]
        self.rows: list[int] = []
        self.results: list[Any] = []
        self.has_each_row_once = False

    def add(self, row: int, values: object) -> None:
        count = len(self.columns)
        if not isinstance(values, (tuple, list)) or len(values) != count:
            # Not the values themselves: a secret among them would not be recognised once they were cut short.
            given = len(values) if isinstance(values, (tuple, list)) else f"a {type(values).__name__}"
            raise TypeError(f'the output "{self.name}" takes a tuple of {count} values, not {given}')
        self.rows.append(row)
        self.results.append(values[0] if count == 1 else tuple(values))

    def message(self, batch: _Batch) -> _Message:
        values = [self.results] if len(self.columns) == 1 else zip(*self.results)
        columns = [batch.spell(column, self.rows, cells) for column, cells in zip(self.columns, values)]
        needs_rows = not batch.is_source and not self.has_each_row_once
        return {"rows": self.rows, "columns": columns} if needs_rows else {"columns": columns}


class _Node:
    def __init__(self, greeting: _Message) -> None:
        name = greeting["node"]
        if name not in _functions:
            sys.exit(f'No function is marked with @rowflow.node("{name}").')
        function = _functions[name]
        self.input: list[_Message] | None = greeting["input"]
        self.outputs: list[_Message] = greeting["outputs"]
        self.is_generator = inspect.isgeneratorfunction(function)
        self.steps = 0
        self.mapped: list[object] = []

        signature = inspect.signature(function)
        kinds = {key: parameter.kind for key, parameter in signature.parameters.items()}
        settings = {
            key: value for key, value in {"preview": greeting["preview"], **greeting["settings"]}.items()
            if kinds.get(key) == inspect.Parameter.KEYWORD_ONLY
            or (key not in kinds and inspect.Parameter.VAR_KEYWORD in kinds.values())
        }
        try:
            signature.bind(*(self.input or []), **settings)
        except TypeError as error:
            sys.exit(f"{function.__name__}{signature} does not fit the manifest: {error}. It is given "
                     f"{len(self.input or [])} input columns, and settings go after a * in its parameters.")
        self.function = function
        if settings:
            self.function = functools.partial(function, **settings)
        self.source: Iterator[object] | None = None

    def progress(self) -> tuple[int, int]:
        return self.steps, len(self.mapped)

    def answer(self, request: _Message) -> _Message:
        batch = _Batch(self.input is None)
        outputs = {declared["name"]: _Output(declared) for declared in self.outputs}
        first = next(iter(outputs.values()), None)
        takes_one_value = first is not None and len(first.columns) == 1

        def add(row: int, result: object) -> None:
            if isinstance(result, To):
                if result.port not in outputs:
                    raise KeyError(f"the manifest declares no output {result.port!r}")
                outputs[result.port].add(row, result.values)
            elif first and takes_one_value:
                first.rows.append(row)
                first.results.append(result)
            elif first:
                first.add(row, () if result is None and not first.columns else result)

        answer: _Message = {}
        if self.input is None:
            answer["done"] = self._give_rows(request["rows"], add)
        else:
            columns = [batch.read(*pair) for pair in zip(self.input, request["columns"])]
            if first and takes_one_value and columns and not self.is_generator and not batch.errors:
                self._map_rows(columns, first, add, batch)
            else:
                rows = zip(*columns) if columns else itertools.repeat((), request["rows"])
                self._change_rows(rows, add, batch)
        answer["outputs"] = {name: output.message(batch) for name, output in outputs.items() if output.rows}
        if batch.errors:
            answer["errors"] = [{"row": row, "message": message} for row, message in batch.errors.items()]
        return answer

    def _give_rows(self, most: int, add: Callable[[int, object], None]) -> bool:
        if self.source is None:
            self.source = iter(self.function())
        before = self.steps
        for row, result in enumerate(itertools.islice(self.source, most)):
            self.steps += 1
            add(row, result)
        return self.steps - before < most

    def _map_rows(self, columns: list[Sequence[object]], first: _Output, add: Callable[[int, object], None],
                  batch: _Batch) -> None:
        """As `_change_rows` for the usual node, with one value for each row. `map` loops more quickly."""
        self.steps += 1
        results: list[object] = []
        self.mapped = results
        calls, count = map(self.function, *columns), len(columns[0])
        while len(results) < count:
            try:
                results.extend(calls)
                if len(results) < count:
                    raise StopIteration("the function raised it")
            except Exception as error:
                batch.fail(len(results), error)
                results.append(None)
        if not batch.errors and not any(issubclass(kind, To) for kind in set(map(type, results))):
            first.rows, first.results, first.has_each_row_once = list(range(count)), results, True
            return
        for row, result in enumerate(results):
            try:
                if row not in batch.errors:
                    add(row, result)
            except Exception as error:
                batch.fail(row, error)

    def _change_rows(self, rows: Iterator[tuple[object, ...]], add: Callable[[int, object], None],
                     batch: _Batch) -> None:
        function, is_generator, errors = self.function, self.is_generator, batch.errors
        for row, arguments in enumerate(rows):
            self.steps += 1
            if row in errors:
                continue
            try:
                if is_generator:
                    for result in function(*arguments):
                        add(row, result)
                else:
                    add(row, function(*arguments))
            except Exception as error:
                batch.fail(row, error)
