"""Threads, progress, cancellation and Dask."""
