"""All computing: a task (tasks) is admitted (admission, limits), queued (pool) and run in another process (worker).

Rows reach it through the spool, and stored models through shared memory.
"""
