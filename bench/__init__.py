"""Measures the bot on the local stack. See docs/performance.md.

The site, Telegram and AWS are all on loopback, so the figures show our own work and no network. The
machine's cores run every function, moto and the simulator, where Lambda would give each instance
its own. Scenarios in which that would hide the result run in virtual time, on
`tests/simulation/world`. Its latencies are assumptions and it has no cold starts, so those figures
show what pacing and queueing add, and not what AWS would measure.
"""
