"""The default method: one tree from the view of the graph that suits the rows, and its cuts."""

from peakline_engine.methods.auto.method import Auto

__all__ = ["Auto"]
