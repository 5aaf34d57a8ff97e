"""Media: what is asked for, what a site offers, how it is made to fit, and how it is cached."""
