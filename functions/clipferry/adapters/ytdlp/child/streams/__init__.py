"""HLS and DASH, from a manifest to one file for each section. docs/streams.md tells the way."""
