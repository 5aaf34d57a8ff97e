"""What the steps need from the outside world, and the errors that it can raise."""
