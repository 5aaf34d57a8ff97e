"""Jobs: their stages, their retries, and the queue messages that move them on."""
