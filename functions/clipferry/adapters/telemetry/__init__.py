"""Logs and metrics, both made from the steps' events, and traces. None holds a secret."""
