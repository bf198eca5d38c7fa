"""Stored datasets and jobs. Objects never change, and replicas agree by creating them only if absent.

From the bottom: objects (bytes), records (the format), catalogue (existence), then datasets, jobs, leases and results.
All of it blocks, and so runs on the threads of `tenants.Store`. docs/store.md gives the protocol.
"""
