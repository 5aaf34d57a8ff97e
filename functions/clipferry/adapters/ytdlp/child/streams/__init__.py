"""HLS and DASH, from a manifest to one file for each section.

yt-dlp finds the formats, but its downloader would append fragments whatever their clocks do. So
`hls` and `dash` lay a stream out in sections, which begin at each discontinuity, new EXT-X-MAP or
period. `transfers` downloads the fragments, and `pieces` writes each section as a file that plays
by itself. A piece carries the least length that its manifest promises, and
domain/media/timelines.py holds it to that.
"""
