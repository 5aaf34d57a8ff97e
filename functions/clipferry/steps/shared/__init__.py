"""Steps that more than one Lambda function uses."""
