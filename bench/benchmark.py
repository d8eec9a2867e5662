"""What a benchmark is given, and how it prints its tables."""

import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "release"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "elsewise-bench"
"""For what is slow to make and does not depend on our code, so that checkouts share it."""


@dataclass(frozen=True)
class Run:
    cases: Path
    models: Path
    scratch: Path
    draft: Path
    """The folder of the result and its plots, until the benchmark has succeeded."""
    trial_rows: int | None
    tree_python: str

    def rows(self, count: int) -> int:
        return min(count, self.trial_rows or count)

    def size(self, full: int, trial: int) -> int:
        return full if self.trial_rows is None else trial

    def show_plot(self, name: str, description: str) -> Path:
        """Links to a plot from the result, and says where to save it."""
        print(f"\n![{description}](../../docs/images/{name})")
        return self.draft / name


def print_line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells: str, title: str = "") -> None:
    print(f"\n## {title}\n" if title else "")
    print_line(*cells)
    print("|---" * len(cells) + "|")


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 1e-3 else 1}f} ms"


def shown_flags(flags: str) -> str:
    return f"`{flags}`" if flags else "defaults"
