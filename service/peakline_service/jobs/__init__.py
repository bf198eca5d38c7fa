"""Every job's path: admitted (limits), spooled (job), queued (pool), and run in another process (worker)."""
