from __future__ import annotations

from typing import Any

import click

from exactreg.cli.common import Output, output_options, protect_inputs


@click.command("grade")
@click.argument("results", required=False, metavar="[RESULTS.csv]")
@click.option(
    "--engine",
    type=click.Choice(["float", "numpy", "statsmodels", "sklearn"]),
    help="Grade a built-in engine instead of a file.",
)
@click.option("--baseline", metavar="FILE", help="Known failures, which leave the exit status 0.")
@click.option("--write-baseline", metavar="FILE", help="Accept this run's failures, and list them here.")
@click.option("--junit", metavar="FILE", help="Also write JUnit XML.")
@output_options
def command(
    results: str | None,
    engine: str | None,
    baseline: str | None,
    write_baseline: str | None,
    junit: str | None,
    **options: Any,
) -> None:
    """Score a library's results on the reference suite.

    RESULTS.csv, or - for standard input, has rows under the header problem,quantity,value for the
    problems that `exactreg suite` writes. The exit status is 1 if a problem fails.
    """
    from exactreg.conformance.grading import grade
    from exactreg.report.output import write_file

    output = Output(options, [results, baseline])
    protect_inputs(junit, [results, baseline])
    protect_inputs(write_baseline, [results, baseline])
    scorecard = grade(results, engine=engine, baseline=baseline)
    if write_baseline:
        write_file(write_baseline, scorecard.baseline())
    if junit:
        write_file(junit, scorecard.junit())
    output.write(output.render(scorecard))
    if not scorecard.passed and not write_baseline:
        raise SystemExit(1)
