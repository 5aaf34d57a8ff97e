"""What `clipferry doctor` checks."""
