"""Finding the fit behind a table that does not say enough about itself.

Such a table may describe its variables in words, hide terms, use other base levels or be of a subgroup.
Likely fits are tried in turn, and one is accepted when it gives the printed estimates to more digits than
chance would. A guess only ever confirms figures: one that differs from it is checked without the data.
"""
