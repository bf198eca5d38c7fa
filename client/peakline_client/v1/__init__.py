"""The contract's stubs, written by scripts/generate_stubs.py."""
