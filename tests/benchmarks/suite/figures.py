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

    def lead(self, field: str = "seconds") -> float:
        """How many times as long the fastest peer takes."""
        fastest: float = min(getattr(timing, field) for timing in self.peers().values())
        return fastest / self.timings["flowrun"].seconds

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
    for field, meaning in (("seconds", "without"), ("process_seconds", "with")):
        leads = [figures.lead(field) for figures in compared]
        print(f"Against the fastest peer {meaning} its start-up: a geometric mean of"
              f" {geometric_mean(leads):.2f} over {len(leads)} jobs, from {min(leads):.2f} to"
              f" {max(leads):.1f}; {sum(lead < 1 for lead in leads)} lost.")
    if edited := [each.timings["editor"].seconds / each.timings["flowrun"].seconds
                  for each in results if "editor" in each.timings]:
        print(f"The editor takes {geometric_mean(edited):.2f} times as long as flowrun,"
              f" and at most {max(edited):.2f}.")
    print("Smallest leads:", "; ".join(f"{figures.name} {figures.lead():.2f}" for figures in compared[:10]))
