"""Joins storage to the workers: which stored jobs this replica runs, each attempt, and the use of their models."""
