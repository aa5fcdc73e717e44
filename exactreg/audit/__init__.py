"""Judging printed figures: case files, pasted output, verdicts."""
