"""Best subsets against R's leaps, and stepwise by AIC against R's step, as whole processes.

Neighbouring candidates correlate at 0.5. Each race also checks that both sides chose the same models.
"""

import json
import subprocess
from contextlib import suppress
from dataclasses import replace

import numpy as np

from benchmarks.harness import EXACTREG, Timing, process, race

PATIENCE = 60
"""Seconds after which R is stopped. Its time is then a lower bound, and the row says so."""

LEAPS = """
d <- read.csv(commandArgs(TRUE)[1])
chosen <- summary(leaps::regsubsets(y ~ ., d, nvmax = ncol(d) - 1, really.big = TRUE))$which[, -1]
for (size in seq_len(nrow(chosen))) cat(colnames(chosen)[chosen[size, ]], "\\n")
"""
STEP = """
d <- read.csv(commandArgs(TRUE)[1])
whole <- lm(y ~ ., d)
backward <- commandArgs(TRUE)[2] == "backward"
chosen <- if (backward) step(whole, trace = 0) else step(lm(y ~ 1, d), formula(whole), trace = 0)
cat(attr(terms(chosen), "term.labels"), "\\n")
"""


def write_data(folder, rows, candidates, active):
    random = np.random.default_rng([rows, candidates, active])
    apart = np.abs(np.subtract.outer(np.arange(candidates), np.arange(candidates)))
    x = random.normal(size=(rows, candidates)) @ np.linalg.cholesky(0.5**apart).T
    y = 0.5 * x[:, random.choice(candidates, active, replace=False)].sum(axis=1) + random.normal(size=rows)
    path = folder / f"{rows}x{candidates}-{active}.csv"
    header = ",".join([*(f"x{j + 1}" for j in range(candidates)), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.3f", ",", header=header, comments="")
    return path


def agreeing_race(work, ours, peer, script, goal):
    outputs = {}

    def theirs():
        with suppress(subprocess.TimeoutExpired):
            outputs["r"] = subprocess.check_output(["Rscript", *script], text=True, timeout=PATIENCE)

    timing = race(work, lambda: outputs.update(ours=ours()), peer, theirs, goal)
    if "r" not in outputs:
        return replace(timing, peer=f"{peer} (stopped unfinished)")
    result = json.loads(outputs["ours"])
    models = [subset["terms"] for subset in result["subsets"]] or [result["selected"]]
    if list(map(set, models)) != [set(line.split()) for line in outputs["r"].splitlines()]:
        raise AssertionError(f"{work}: {peer} chose other models")
    return timing


def select(path, *options):
    return process(EXACTREG, "select", path, "y ~ .", "--format", "json", *options)


def run(folder):
    (folder / "leaps.R").write_text(LEAPS)
    (folder / "step.R").write_text(STEP)
    for signal, share, goals in (("a quarter active", 0.25, (10, 1)), ("none active", 0, (None, None))):
        path = write_data(folder, 300, 40, int(40 * share))
        ours, leaps = select(path, "--method", "subsets"), [folder / "leaps.R", path]
        yield (forty := agreeing_race(f"Best subsets, 300 x 40, {signal}", ours, "R leaps", leaps, goals[0]))
        ours = select(write_data(folder, 300, 50, int(50 * share)), "--method", "subsets")
        fifty = race("", ours, "", lambda: None).ours
        yield Timing(
            f"Best subsets, 300 x 50, {signal}", f"{forty.peer} on 40", fifty, forty.theirs, goals[1]
        )
    path = write_data(folder, 5000, 60, 15)
    for method in ("stepwise", "backward"):
        ours = select(path, "--method", method, "--criterion", "aic")
        step = [folder / "step.R", path, method]
        yield agreeing_race(f"{method.capitalize()} by AIC, 5,000 x 60", ours, "R step", step, 5)
