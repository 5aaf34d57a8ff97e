"""Links: their spellings, their sites and where they may lead. To add a site, see `profiles/`."""
