"""What each function does. A step can die after any line and be run again."""
