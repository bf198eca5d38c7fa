"""The one path of every job: admitted (limits) and spooled (job), queued (pool), and run in another process (worker)."""
