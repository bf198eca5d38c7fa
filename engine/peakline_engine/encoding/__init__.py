"""From a table as people have it, with gaps, categories, times and mixed units, to points that can be compared."""
