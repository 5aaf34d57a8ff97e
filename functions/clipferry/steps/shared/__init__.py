"""What more than one function does."""
