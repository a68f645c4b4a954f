#!/usr/bin/env python3
"""Fits the model of similar keys, and writes algorithms/similarity/fitted_weights.h.

    cmake --build build --target similarity_evidence
    scripts/similarity/fit.py FOLDER [--validate]

FOLDER has labelled tasks, as tasks.py describes them. --validate writes nothing. It scores each of those
tasks by a model that was fitted without it, and generated tasks that no model has seen.
"""

import argparse
import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from made_tasks import made_tasks
from network import Choices, Floats, Marks, Network, fit
from tasks import Name, Task, read_tasks, strangers_of

PROJECT = Path(__file__).resolve().parents[2]
SOURCES = PROJECT / "algorithms" / "similarity"
CLUES = re.findall(r"^ +(\w+), +// ([-+?])", (SOURCES / "evidence.h").read_text(), re.MULTILINE)
SIGNS = np.array([{"+": 1, "-": -1, "?": 0}[sign] for _, sign in CLUES], np.float32)
CONTRADICTION, PLAUSIBLE = map([clue for clue, _ in CLUES].index, ("Contradiction", "Plausible"))
PLACES, FOLDS, SHARE_OF_MADE = 7, 5, 0.25


@dataclass
class Sample:
    """A task's keys with their candidates."""

    title: str
    choices: Choices
    has_match: Marks
    # An exact match is not scored.
    is_exact: Marks
    is_exactly_right: Marks


def choices_of(mode: str, table: list[Name], keys: list[Name], truths: list[set[int]]) -> Choices:
    lines = ["\t".join([side, *(" ".join(part.split()) for part in name)])
             for side, names in (("table", table), ("key", keys)) for name in names]
    output = subprocess.run([PROJECT / "build" / "bin" / "similarity_evidence", mode], check=True,
                            input="\n".join(lines).encode(), stdout=subprocess.PIPE).stdout
    rows = np.frombuffer(output, np.float32).reshape(-1, len(CLUES) + 2)
    shape = (len(truths), PLACES)
    clues = np.zeros((*shape, len(CLUES)), np.float32)
    choices = Choices(clues, np.zeros(shape, bool), np.zeros(shape, bool))
    taken: Counter[int] = Counter()
    for row in rows:
        key = int(row[0])
        place = key, taken[key]
        taken[key] += 1
        choices.clues[place], choices.is_present[place] = row[2:], True
        choices.is_right[place] = int(row[1]) in truths[key]
    return choices


def matches_in(task: Task, mode: str) -> Sample:
    places = {name: place for place, name in enumerate(task.table)}
    return Sample(task.title, choices_of(mode, task.table, task.keys, task.truths),
                  np.array([bool(truth) for truth in task.truths]),
                  np.array([key in places for key in task.keys]),
                  np.array([places.get(key) in truth for key, truth in zip(task.keys, task.truths)]))


def duplicates_in(task: Task) -> Sample:
    """One shuffled list of some of the table's names, each with at most one key that means it."""
    dice = random.Random(1)
    pairs = {min(truth): key for key, truth in zip(task.keys, task.truths) if len(truth) == 1}
    others = dice.sample(range(len(task.table)), min(len(task.table), 8 * len(pairs)))
    things = [(task.table[place], place) for place in sorted({*pairs, *others})]
    things += [(key, place) for place, key in pairs.items()]
    dice.shuffle(things)
    first: dict[int, int] = {}
    truths = [{first.setdefault(thing, at)} - {at} for at, (_, thing) in enumerate(things)]
    choices = choices_of("duplicates", [name for name, _ in things], [], truths)
    has_match = np.array([bool(truth) for truth in truths], bool)
    # Names with the same words are one entry, and have no candidates.
    is_same = has_match & ~choices.is_present.any(axis=1)
    return Sample(task.title, choices, has_match, is_same, is_same)


def fitted(public: list[Sample], made: list[Sample]) -> Network:
    """A task with many keys counts for more, but not in proportion."""
    weights = []
    for samples, share in ((public, 1 - SHARE_OF_MADE), (made, SHARE_OF_MADE)):
        own = np.concatenate([~sample.is_exact / np.sqrt(len(sample.is_exact) + 20) for sample in samples])
        weights.append(own * share / own.sum())
    choices = [sample.choices for sample in public + made]
    return fit(Choices(np.concatenate([one.clues for one in choices]),
                       np.concatenate([one.is_present for one in choices]),
                       np.concatenate([one.is_right for one in choices])), np.concatenate(weights), SIGNS)


@dataclass
class Outcome:
    """For each key of a task, its likeliest candidate."""

    sample: Sample
    confidences: Floats
    is_right: Marks

    @staticmethod
    def of(network: Network, sample: Sample) -> "Outcome":
        chances = network.confidences(sample.choices, sample.choices.clues[..., CONTRADICTION])
        is_right = sample.choices.is_right[np.arange(len(chances)), chances.argmax(axis=1)]
        return Outcome(sample, np.where(sample.is_exact, 1, chances.max(axis=1)),
                       np.where(sample.is_exact, sample.is_exactly_right, is_right))

    def scores(self, least: float) -> tuple[float, float, float]:
        chosen = self.confidences >= least
        right, given, wanted = (chosen & self.is_right).sum(), chosen.sum(), self.sample.has_match.sum()
        return right / given if given else 1, right / max(wanted, 1), 2 * right / max(given + wanted, 1)


def report(title: str, outcomes: list[Outcome]) -> None:
    print(title)
    for least in (0.3, 0.55, 0.7, 0.85, 0.95):
        means = np.mean([one.scores(least) for one in outcomes if one.sample.has_match.any()], axis=0)
        print("  from {:.2f}: precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(least, *means))
    confidences = np.concatenate([one.confidences[~one.sample.is_exact] for one in outcomes])
    is_right = np.concatenate([one.is_right[~one.sample.is_exact] for one in outcomes])
    edges = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 1.01)
    for low, high in zip(edges, edges[1:]):
        if (within := (confidences >= low) & (confidences < high)).any():
            print(f"  {within.sum()} given {low} to {min(high, 1)}: mean {confidences[within].mean():.3f},"
                  f" right {is_right[within].mean():.3f}")


def validate(title: str, public: list[Sample], made: list[Sample], tested: dict[str, list[Sample]],
             unseen: list[Sample]) -> None:
    titles = sorted({sample.title for sample in public})
    outcomes: dict[str, list[Outcome]] = {way: [] for way in tested}
    for fold in range(FOLDS):
        held_out = titles[fold::FOLDS]
        network = fitted([sample for sample in public if sample.title not in held_out], made)
        for way, samples in tested.items():
            outcomes[way] += [Outcome.of(network, sample) for sample in samples if sample.title in held_out]
    for way, own in outcomes.items():
        report(f"{title}, held-out tasks, {way}", own)
    report(f"{title}, generated tasks", [Outcome.of(network, sample) for sample in unseen])


def source_of(name: str, network: Network) -> str:
    def row(values: Floats) -> str:
        return "{" + ", ".join(f"{value + 0:5.2f}" for value in values) + "}"

    clues = "".join(f"        {row(own)}, // {clue}\n" for own, (clue, _) in zip(network.of_clues, CLUES))
    return (f"inline constexpr Network {name}{{\n    .ofClues = {{{{\n{clues}    }}}},\n"
            f"    .biases = {row(network.biases)},\n    .ofSums = {row(network.of_sums)}}};\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    public, made = read_tasks(arguments.folder), made_tasks(1) + made_tasks(2)
    together = [matches_in(task, "together") for task in public]
    alone = [matches_in(task, "alone") for task in public]
    of_made = [matches_in(task, "alone" if at % 5 == 0 else "together") for at, task in enumerate(made)]
    strangers = [matches_in(strangers_of(task), "together") for task in public[::2]]
    # The others look like any list, and would only make every confidence too low.
    strangers = [one for one in strangers if one.choices.clues[..., PLAUSIBLE].max() < 0.8]
    matches = together * 3 + alone + strangers, of_made
    duplicates = [duplicates_in(task) for task in public[::2]], [duplicates_in(task) for task in made]
    if arguments.validate:
        unseen = made_tasks(3)
        validate("Lookup", *matches, {"all keys known": together, "each key alone": alone},
                 [matches_in(task, "together") for task in unseen])
        validate("Distinct", *duplicates, {"one list": duplicates[0]},
                 [duplicates_in(task) for task in unseen])
        return
    (SOURCES / "fitted_weights.h").write_text(
        "#pragma once\n\n// Written by scripts/similarity/fit.py. docs/similar.md credits the data.\n\n"
        '#include "algorithms/similarity/network.h"\n\nnamespace rowflow {\n\n// clang-format off\n'
        f"{source_of('matchNetwork', fitted(*matches))}\n{source_of('duplicateNetwork', fitted(*duplicates))}"
        "// clang-format on\n\n}\n")


if __name__ == "__main__":
    main()
