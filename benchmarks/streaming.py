"""Time and peak memory of the command as the rows grow. Memory is measured on Linux."""

import sys

from benchmarks.harness import EXACTREG, process, race
from benchmarks.made import frame, our_command, pandas_command, write_csv

# A small parent, since a child's peak starts from the size of the process that spawned it.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
)


def run(folder):
    table = frame(10**6, 10)
    header, body = write_csv(table, folder / "once.csv").read_text().split("\n", 1)
    for copies in (1, 10):
        with (csv := folder / "rows.csv").open("w") as file:
            file.writelines([header + "\n", *[body] * copies])
        table.loc[[*table.index] * copies].to_parquet(parquet := folder / "rows.parquet", index=False)
        for name, path in (("CSV", csv), ("Parquet", parquet)):
            peak = process(sys.executable, "-c", _PEAK, EXACTREG, "fit", path, "y ~ .")().strip()
            work = f"Command, {name} {copies * 10**6:,} x 10, peak {peak} MB"
            yield race(
                work, our_command(path), "pandas + statsmodels", pandas_command(path, f"read_{name.lower()}")
            )
