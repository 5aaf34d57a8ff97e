"""Seeded stories, with faults, held to the design's promises. See docs/simulation.md."""
