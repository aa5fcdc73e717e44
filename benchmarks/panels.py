"""Clustered errors, absorbed effects and instruments, beside pyfixest and R's fixest.

Set FIXEST_RSCRIPT where the R that has fixest is not the one on the path.
"""

import os
import subprocess
import warnings

import numpy as np
import pandas as pd

import exactreg
from benchmarks.harness import EXACTREG, Timing, best_seconds, peak_megabytes, process, race
from benchmarks.made import ours, write_csv

TERMS = "x1 + x2 + x3 + x4 + x5"
_FIXEST = """
library(fixest); setFixest_nthreads(0); d <- read.csv(commandArgs(TRUE)[1])
for (text in commandArgs(TRUE)[-1]) {
  job <- function() coeftable(feols(as.formula(text), d, cluster = ~firm, notes = FALSE))
  cat(min(replicate(5, system.time(job())[["elapsed"]])), "\\n")
}
"""


def panel(firms, years=20, seed=0):
    random, rows = np.random.default_rng(seed), firms * years
    firm, year = np.repeat(np.arange(firms), years), np.tile(np.arange(years), firms)
    effects = random.normal(size=firms)[firm] + random.normal(size=years)[year]
    x = (random.normal(size=(rows, 5)) + effects[:, None]) * random.uniform(1, 9, 5)
    y = x @ random.normal(size=5) * 0.1 + 3 * effects + 5 * random.normal(size=rows)
    data = pd.DataFrame(x.round(3), columns=TERMS.split(" + "))
    z = x[:, 4] + random.normal(size=rows) * 4
    return data.assign(y=y.round(3), z=z.round(3), firm=firm + 1, year=year + 2000)


def fixest_seconds(path, formulas):
    """Nothing where fixest is not installed."""
    command = [os.environ.get("FIXEST_RSCRIPT", "Rscript"), "-e", _FIXEST, path, *formulas]
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return list(map(float, done.stdout.split()))


def from_csv(folder):
    """The command's time and peak memory as rows and firms grow. Up to some 2 million rows are read once."""
    seconds, formula = {}, f"y ~ {TERMS} | firm + year"
    for firms in (50_000, 125_000, 500_000):
        command = (
            EXACTREG,
            "fit",
            write_csv(panel(firms), folder / "large.csv"),
            formula,
            "--cluster",
            "firm",
        )
        seconds[firms] = best_seconds(process(*command), 2)
    work = f"Command, CSV of 10^7 rows, both effects, clustered, peak {peak_megabytes(*command)} MB"
    yield Timing(work, "ten times 10^6 rows", seconds[500_000], 10 * seconds[50_000])
    yield Timing(work, "four times 2.5 x 10^6 rows", seconds[500_000], 4 * seconds[125_000], 0.8)


def run(folder):
    import pyfixest

    warnings.simplefilter("ignore")
    data = panel(50_000)
    jobs = {
        "no effects": (f"y ~ {TERMS}", 5, None),
        "firm effects": (f"y ~ {TERMS} | firm", 4, 1.5),
        "firm and year effects": (f"y ~ {TERMS} | firm + year", 4, 1.5),
        "both effects and an instrument": ("y ~ x1 + x2 + x3 + x4 | firm + year | x5 ~ z", 0.5, 0.5),
    }

    def our_way(formula):
        return lambda: ours(exactreg.fit(data, formula, cluster="firm"))

    for name, (formula, goal, _) in jobs.items():
        yield race(
            f"10^6 rows clustered by firm, {name}",
            our_way(formula),
            "pyfixest",
            lambda formula=formula: pyfixest.feols(formula, data, vcov={"CRV1": "firm"}).tidy(),
            goal,
        )
    both = jobs["firm and year effects"][0]
    for name, table in {
        "sorted by year": data.sort_values("year", kind="stable"),
        "a fifth of the rows missing": data.sample(frac=0.8, random_state=0).sort_index(),
        "in no order": data.sample(frac=1, random_state=0),
    }.items():
        yield race(
            f"10^6 rows clustered by firm, both effects, {name}",
            lambda table=table: ours(exactreg.fit(table, both, cluster="firm")),
            "pyfixest",
            lambda table=table: pyfixest.feols(both, table, vcov={"CRV1": "firm"}).tidy(),
            0.5,
        )
    theirs = fixest_seconds(write_csv(data, folder / "panel.csv"), [job[0] for job in jobs.values()])
    for (name, (formula, _, goal)), seconds in zip(jobs.items(), theirs, strict=False):
        work = f"10^6 rows clustered by firm, {name}"
        yield Timing(work, "fixest", best_seconds(our_way(formula)), seconds, goal)
    yield from from_csv(folder)
