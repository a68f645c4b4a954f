"""The model of algorithms/similarity/network.h, and its fitting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Marks = NDArray[np.bool_]

SUMS, MOST_FOR_CONTRADICTION = 10, -0.2
STEPS, BATCH, RATE, DECAY = 8000, 256, 0.03, 1e-4


@dataclass
class Choices:
    """For each key, the same number of places for candidates."""

    clues: Floats
    is_present: Marks
    is_right: Marks


@dataclass
class Network:
    of_clues: Floats
    biases: Floats
    of_sums: Floats

    def levelled(self, clues: Floats) -> tuple[Floats, Floats]:
        """The sums as they count, and their slopes."""
        flat = clues.reshape(-1, clues.shape[-1]) @ self.of_clues + self.biases
        sums = flat.reshape(*clues.shape[:2], SUMS)
        scale = 1 / np.sqrt(1 + sums * sums)
        scale[..., 0] = 1
        return sums * scale, scale * scale * scale

    def chances(self, sums: Floats, is_present: Marks, highest: Floats | float = 40) -> Floats:
        odds = np.exp(np.clip(sums @ self.of_sums, -40, highest)) * is_present
        return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)), np.float32)

    def confidences(self, choices: Choices, contradictions: Floats) -> Floats:
        highest = np.where(contradictions > 0, MOST_FOR_CONTRADICTION, 40)
        return self.chances(self.levelled(choices.clues)[0], choices.is_present, highest)

    def gradients(self, choices: Choices) -> list[Floats]:
        """Of the mean negative log of the chance that it gives to the truth."""
        sums, slopes = self.levelled(choices.clues)
        chances = self.chances(sums, choices.is_present)
        right = chances * choices.is_right
        errors = (chances - right / (right.sum(axis=1, keepdims=True) + 1e-30)) / len(chances)
        of_sums = (errors[..., None] * self.of_sums * slopes).reshape(-1, SUMS)
        return [choices.clues.reshape(len(of_sums), -1).T @ of_sums + DECAY * self.of_clues,
                of_sums.sum(axis=0), errors.reshape(-1) @ sums.reshape(-1, SUMS) + DECAY * self.of_sums]


def fit(choices: Choices, weights: Floats, signs: Floats) -> Network:
    """By Adam, on keys drawn by their weights. A clue's weights keep its sign, unless that is 0."""
    dice = np.random.default_rng(1)
    start = dice.normal(0, 0.4, (len(signs), SUMS))
    of_clues = np.where(signs[:, None] == 0, start, np.abs(start) * signs[:, None]).astype(np.float32)
    biases = dice.normal(0, 1, SUMS) - choices.clues[:, 0].mean(axis=0) @ of_clues
    network = Network(of_clues, biases.astype(np.float32), np.full(SUMS, 0.5, np.float32))
    parts = [network.of_clues, network.biases, network.of_sums]
    means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
    shares = weights.astype(np.float64)
    for step, keys in enumerate(dice.choice(len(shares), (STEPS, BATCH), p=shares / shares.sum())):
        batch = Choices(choices.clues[keys], choices.is_present[keys], choices.is_right[keys])
        rate = RATE * min(1, (step + 1) / 100) * (1 - step / STEPS)
        for part, mean, square, gradient in zip(parts, means, squares, network.gradients(batch)):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            part -= rate * mean / (np.sqrt(square) + 1e-7)
        network.of_clues[network.of_clues * signs[:, None] < 0] = 0
        network.of_sums[network.of_sums < 0] = 0
    return Network(*(np.round(part, 2) for part in parts))
