"""Finding what the caches hold of one video, removing it, and barring it."""
