"""SQS, DynamoDB, S3 and Parameter Store."""
