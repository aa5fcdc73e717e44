"""Side-by-side timings. `python -m benchmarks` runs them all; `docs/speed.md` holds the figures."""
