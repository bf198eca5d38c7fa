"""Stored datasets and jobs. Objects never change, and replicas agree by creating them only if absent.

From the bottom: objects (bytes), records (the format), catalogue (existence), datasets and jobs, then the scheduler
and the cache of models. Only the last three are asynchronous; the rest block, and run on `Store`'s threads.
docs/store.md gives the protocol.
"""
