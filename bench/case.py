"""One row of a benchmark."""

from dataclasses import dataclass, replace

from bench.calls import Call, fit
from bench.data import Source
from bench.libraries import BOOSTERS, Library
from bench.settings import LEAF_WISE, Settings


@dataclass(frozen=True)
class Case:
    #: Cases of one group share a table, and its geometric means.
    group: str
    name: str
    data: Source
    settings: Settings = LEAF_WISE
    peers: tuple[Library, ...] = BOOSTERS
    calls: tuple[Call, ...] = (fit,)
    #: A key of `bench.data.FORMS`.
    form: str = "native"
    threads: int = 2
    #: A cap on our instruction set. The peers keep whatever they can use.
    isa: str | None = None
    #: Processes that spin beside the library.
    neighbours: int = 0
    #: Figures are averaged over this many seeded splits.
    splits: int = 1
    #: Compare with bocage on this other case, and with no peer.
    versus: "Case | None" = None

    def resized(self, scale: float, rounds: int | None) -> "Case":
        return replace(
            self,
            data=self.data.scaled(scale),
            settings=replace(self.settings, rounds=rounds or self.settings.rounds),
            versus=self.versus and self.versus.resized(scale, rounds),
        )
