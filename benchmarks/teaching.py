"""What a worked solution and the proofs cost, as whole processes, beside a plain fit."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import EXACTREG, Timing, process, race, seconds


def run(folder: Path) -> Iterator[Timing]:
    fit = process(EXACTREG, "fit", "wheat")
    yield race("explain wheat", process(EXACTREG, "explain", "wheat"), "fit wheat", fit, goal=0.5)
    page = process(EXACTREG, "explain", "wheat", "--drop", "x2", "-o", folder / "wheat.html")
    yield race("explain wheat, as HTML with pictures", page, "fit wheat", fit)
    yield Timing("derive, every identity", "the budget", seconds(process(EXACTREG, "derive")), 10, goal=1)
