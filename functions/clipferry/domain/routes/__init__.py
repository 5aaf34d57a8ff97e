"""The ways to reach a site, what the downloaders have learnt about them, and whose turn it is."""
