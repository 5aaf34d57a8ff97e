"""Logs, metrics and traces. All three are made from the steps' events, which hold no secret."""
