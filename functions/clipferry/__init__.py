"""What runs on Lambda: handlers wire adapters to steps, and steps apply the domain's rules."""
