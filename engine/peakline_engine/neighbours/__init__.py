"""Nearest-neighbour searches, block by block, and the graph that they give."""
