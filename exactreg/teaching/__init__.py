"""Worked solutions and symbolic proofs, both made from the formulas that compute the results."""
