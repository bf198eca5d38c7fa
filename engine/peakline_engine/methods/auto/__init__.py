"""The default method: density basins, merged by the evidence that they are separate, then cut."""

from peakline_engine.methods.auto.method import Auto

__all__ = ["Auto"]
