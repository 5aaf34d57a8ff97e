"""Jobs: the state machine (`job.py`), the retry delays (`retries.py`) and the queue messages."""
