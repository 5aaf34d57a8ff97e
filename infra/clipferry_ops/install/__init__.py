"""What `clipferry setup` does: joins a stack and a bot."""
