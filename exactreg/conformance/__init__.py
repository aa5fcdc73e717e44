"""Holding float results against exact ones: the reference suite, the grader and the cross-check."""
