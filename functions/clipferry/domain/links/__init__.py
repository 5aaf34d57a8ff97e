"""Links: how they are spelled, which site they belong to, and where they may lead."""
