"""Seeded stories, with faults, held to the design's promises. See docs/simulation.md.

The steps and the domain are the real code. The world models FIFO queues and functions with the
template's numbers, a table with conditional writes and a lagging index, Telegram with its flood
limits, sites, routes and home downloaders.

It leaves out ingress, the adapters, yt-dlp, ffmpeg and real bytes, so promise 7 is left to the
`adapters` and `e2e` tests. It also leaves out cookie jars, access lists, the mute, a group's own
quota and its limit of 100 open jobs, the removal of a group, and a send that Telegram keeps through
an outage.

A bug in a step ends the run, unless it is a `StagedBug`, which is retried and dead-lettered as on
Lambda.
"""
