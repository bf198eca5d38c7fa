"""What operators see and set up: credentials, probes, logs, metrics, and the heap's size."""
