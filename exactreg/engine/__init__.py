"""Cross-products, the inverse and the sweep, and the search for subsets."""
