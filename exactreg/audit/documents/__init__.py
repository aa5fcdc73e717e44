"""Published files, read into grids of cells and passages of text. Nothing here knows statistics."""
