"""What a fit leaves, and what is done with it: summaries, assigning new rows, and matching clusters."""
