"""Exact values, expression trees, correct rounding, and the F distribution."""
