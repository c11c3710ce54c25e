"""The sign test that a gain must pass, on pairs of fresh scores.

A coin decides which side of a pair is scored first. So if the candidate is no better, it wins at most half
of the pairs that are not ties, whatever the shape or the drift of the judge's noise. The chance of 8 wins
before a loss is then 1/2**8, and that of 12 wins with one loss among the first eight is 8/2**13: together
5/1024. Giving up early can only lower it.
"""

from dataclasses import dataclass, replace
from typing import Self

WINS_NEEDED = (8, 12)  # with no loss, and with one
GIVE_UP_BEHIND = 3  # by how many the ties and losses together outnumber the wins


@dataclass(frozen=True)
class Confirmation:
    """The pairs so far, from the candidate's side."""

    wins: int = 0
    ties: int = 0
    losses: int = 0

    def after(self, base: float, candidate: float) -> Self:
        return replace(
            self,
            wins=self.wins + (candidate > base),
            ties=self.ties + (candidate == base),
            losses=self.losses + (candidate < base),
        )

    @property
    def passed(self) -> bool:
        return self.losses < len(WINS_NEEDED) and self.wins >= WINS_NEEDED[self.losses]

    @property
    def ended(self) -> bool:
        behind = self.ties + self.losses - self.wins
        return self.passed or self.losses >= len(WINS_NEEDED) or behind >= GIVE_UP_BEHIND
