"""From files and tables to columns of scaled integers. Knows no statistics."""
