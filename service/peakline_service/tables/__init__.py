"""Users' files: `reading` finds the numbers in a table or array, and `writing` gives its rows back with results."""
