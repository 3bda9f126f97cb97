"""A run's time, shared out among its stages, so that it ends when promised on any machine."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Stage:
    name: str
    now: Callable[[], float]
    end: float
    report: Callable[[str], None]

    def shares_done(self, most: int) -> Iterator[float]:
        """Before each step, how far the stage has come: by time or by steps, whichever runs out first.

        There is always a first step.
        """
        start = self.now()
        for step in range(most):
            self.report(self.name)
            done = max(step / most, (self.now() - start) / max(self.end - start, 1e-9)) if step else 0.0
            if done >= 1:
                return
            yield done

    def take(self, items: Iterable[Item], most: int, least: int = 1) -> Iterator[Item]:
        """The first `least` items, then more while there is time."""
        for count, item in enumerate(itertools.islice(items, most), 1):
            self.report(self.name)
            yield item
            if count >= least and self.now() >= self.end:
                return

    def each(self, items: Sequence[Item]) -> Iterator[Item]:
        """All of them, whatever the time."""
        return self.take(items, len(items), least=len(items))

    def split(self, weights: Sequence[float]) -> Iterator["Stage"]:
        """Parts of what time is left. Each is measured out when it starts, so it makes up for those before it."""
        for index, weight in enumerate(weights):
            start = self.now()
            yield replace(self, end=start + (self.end - start) * weight / sum(weights[index:]))

    def turns(self, weights: Sequence[float]) -> Iterator["Stage"]:
        """Parts for like jobs: the first, then the others while there is time.

        Each ends early by as much as the one before it took to finish, which for a network is its export.
        """
        finishing_s = 0.0
        for part in self.take(self.split(weights), len(weights)):
            end = max(part.end - finishing_s, self.now())
            yield replace(part, end=end)
            finishing_s = max(0.0, self.now() - end)

    def called(self, name: str) -> "Stage":
        return replace(self, name=name)
