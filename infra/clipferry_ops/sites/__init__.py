"""Rules for sites, from the operator's side: reading what is typed, storing it, showing it."""
