"""The community view: groups of rows with more ties among them than chance would give."""
