"""What runs on the operator's machine: the CLI, the local stack and the Telegram simulator."""
