"""One document model and its formats. Knows no statistics."""
