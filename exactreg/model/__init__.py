"""The formulas and their replay, the fitted model, and selection."""
