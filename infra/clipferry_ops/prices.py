"""AWS's list prices in us-east-1, in dollars a unit, and the lasting monthly free tier."""

from typing import NamedTuple


class Price(NamedTuple):
    dollars: float
    free: float = 0


PRICES = {
    "Lambda GB-seconds": Price(0.0000166667, 400_000),
    "Lambda disk GB-seconds": Price(0.0000000309),
    "Lambda requests": Price(0.20 / 1e6, 1e6),
    "HTTP API requests": Price(1 / 1e6),
    "SQS requests": Price(0.50 / 1e6, 1e6),
    "DynamoDB write units": Price(0.625 / 1e6),
    "DynamoDB read units": Price(0.125 / 1e6),
    "S3 writes": Price(0.005 / 1e3),
    "S3 reads": Price(0.0004 / 1e3),
    "S3 GB-months": Price(0.023),
    "KMS requests": Price(0.03 / 1e4, 20_000),
    "egress GB": Price(0.09, 100),
    "logs GB": Price(0.50, 5),
    "X-Ray traces": Price(5 / 1e6, 100_000),
    "custom metrics": Price(0.30, 10),
    "alarm metrics": Price(0.10, 10),
    "dashboards": Price(3, 3),
}

# What one call uses. A write is an item of up to 2 kB, and one more unit for the index.
UNITS = {
    "SendMessage": {"SQS requests": 3},  # With the receive and the delete that follow it.
    "ChangeMessageVisibility": {"SQS requests": 1},
    "PutItem": {"DynamoDB write units": 3},
    "GetItem": {"DynamoDB read units": 1},
    "BatchGetItem": {"DynamoDB read units": 4},
    "Query": {"DynamoDB read units": 1},
    "PutObject": {"S3 writes": 1},
    "GetObject": {"S3 reads": 1},
    "GetParameter": {"KMS requests": 1},
    "GetParametersByPath": {"KMS requests": 1},
}
