"""Users' files: `reading` finds what to cluster in a table or array, and `writing` gives its rows back with results."""
