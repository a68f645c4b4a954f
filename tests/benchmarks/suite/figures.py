"""What was measured, as Markdown."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, ClassVar


@dataclass(order=True)
class Timing:
    # For flowrun the whole process; for the editor and the peers, the job alone.
    seconds: float
    process_seconds: float
    cpu_seconds: float
    megabytes: int


@dataclass
class Figures:
    HEADER: ClassVar[str] = ("| Job | flowrun | Peak MB | Editor | DuckDB | Polars | Client | Lead |\n"
                             "|---|---|---|---|---|---|---|---|")
    group: str
    name: str
    timings: dict[str, Timing]
    digest: str

    @staticmethod
    def parse(saved: dict[str, Any]) -> "Figures":
        return Figures(**saved | {"timings": {way: Timing(**each) for way, each in saved["timings"].items()}})

    def peers(self) -> dict[str, Timing]:
        return {way: timing for way, timing in self.timings.items() if way not in ("flowrun", "editor")}

    def lead(self, way: str = "flowrun", with_start: bool = False) -> float:
        """How many times as long the fastest peer takes. A client's own start-up is always in its seconds."""
        return min(timing.process_seconds if with_start and peer != "Client" else timing.seconds
                   for peer, timing in self.peers().items()) / self.timings[way].seconds

    def row(self) -> str:
        def seconds(way: str) -> str:
            return f"{self.timings[way].seconds:#.3g}" if way in self.timings else ""

        cells = [self.name, seconds("flowrun"), str(self.timings["flowrun"].megabytes),
                 *map(seconds, ("editor", "DuckDB", "Polars", "Client")),
                 f"{self.lead():.1f}" if self.peers() else ""]
        return f"| {' | '.join(cells)} |"


def print_summary(results: list[Figures]) -> None:
    compared = sorted((figures for figures in results if figures.peers()), key=Figures.lead)
    if not compared:
        return
    print()
    for way, with_start in (("flowrun", False), ("flowrun", True), ("editor", False)):
        if leads := [figures.lead(way, with_start) for figures in compared if way in figures.timings]:
            print(f"{way} against the fastest peer {'with' if with_start else 'without'} its start-up:"
                  f" a geometric mean of {geometric_mean(leads):.2f} over {len(leads)} jobs, from"
                  f" {min(leads):.2f} to {max(leads):.1f}; {sum(lead < 1 for lead in leads)} lost.")
    print("Smallest leads:", "; ".join(f"{figures.name} {figures.lead():.2f}" for figures in compared[:10]))
