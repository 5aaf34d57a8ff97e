"""What runs outside the function's process: the fork server, and its one child a session."""
