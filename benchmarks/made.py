"""Made-up data, and the job that both sides do: coefficients, standard errors and p-values."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.harness import EXACTREG, process


def arrays(rows, terms, places=3, seed=0):
    """With `places=None`, full doubles."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, terms)) * random.uniform(1, 20, terms) + random.uniform(-50, 50, terms)
    y = x @ random.normal(size=terms) * 0.05 + random.normal(size=rows) * 10
    return (x, y) if places is None else (x.round(places), y.round(places))


def frame(rows, terms, places=3, seed=0):
    x, y = arrays(rows, terms, places, seed)
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(terms)]).assign(y=y)


def write_csv(table, path):
    import pyarrow as pa
    import pyarrow.csv

    pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_header="none"))
    return path


def ours(model):
    return [[float(value) for value in stat.values()] for stat in (model.coef, model.se, model.p)]


def theirs(fitted):
    return fitted.params, fitted.bse, fitted.pvalues


def statsmodels_xy(x, y, **options):
    return sm.OLS(y, sm.add_constant(x, has_constant="add")).fit(**options)


def our_command(path, *options):
    return process(EXACTREG, "fit", path, "y ~ .", *options)


def pandas_command(path: Path, reader="read_csv"):
    return process(
        sys.executable,
        "-c",
        f"import pandas as pd, statsmodels.api as sm; d = pd.{reader}({str(path)!r});"
        "r = sm.OLS(d.pop('y'), sm.add_constant(d)).fit(); print(r.params, r.bse, r.pvalues)",
    )
