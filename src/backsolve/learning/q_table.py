"""Action values, learned by temporal difference."""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Flags, Floats


@dataclass(eq=False)
class QTable:
    """values: (states, actions). rate and discount are the usual alpha and gamma."""

    values: Floats
    rate: float = 0.3
    discount: float = 0.9

    def update(self, state: int, action: int, reward: float, future: float) -> float:
        """``Q += rate (reward + discount future - Q)``. Returns the change.

        `future` is the best value of the next state, or an estimate of it.
        """
        change = self.rate * (reward + self.discount * future - self.values[state, action])
        self.values[state, action] += change
        return float(change)

    def choose(
        self, state: int, epsilon: float, rng: np.random.Generator, allowed: Flags | None = None
    ) -> int:
        return epsilon_greedy(self.values[state], epsilon, rng, allowed)


def epsilon_greedy(
    values: Floats, epsilon: float, rng: np.random.Generator, allowed: Flags | None = None
) -> int:
    """The index of the highest value or, with probability `epsilon`, any; among those allowed."""
    options = np.arange(len(values)) if allowed is None else np.flatnonzero(allowed)
    if rng.random() < epsilon:
        return int(rng.choice(options))
    return int(options[np.argmax(values[options])])
