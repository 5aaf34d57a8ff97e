"""Creates a template's queues, tables, buckets, topics and parameters on the local AWS."""

import json
from typing import Any
from uuid import uuid4

from clipferry_ops.local.aws import LocalAws
from clipferry_ops.template import Template, as_text

STACK_NAME = "local"

_URL_SUFFIX = "invalid"
_TABLE_PROPERTIES = (
    "AttributeDefinitions",
    "BillingMode",
    "GlobalSecondaryIndexes",
    "KeySchema",
    "LocalSecondaryIndexes",
    "ProvisionedThroughput",
)


def local_variables(variables: dict[str, Any], aws: LocalAws, api_url: str) -> dict[str, str]:
    """The template's own API resolves to a host that does not exist, so `api_url` replaces it."""
    written = f"https://{STACK_NAME}.execute-api.{aws.region}.{_URL_SUFFIX}"
    return {name: as_text(value).replace(written, api_url) for name, value in variables.items()}


def create_resources(template: Template, aws: LocalAws) -> Template:
    """Returns the template, now able to resolve references to what was created."""
    template = template.with_references(
        {
            "AWS::AccountId": aws.account_id,
            "AWS::Partition": "aws",
            "AWS::Region": aws.region,
            "AWS::StackName": STACK_NAME,
            "AWS::StackId": f"{STACK_NAME}/{uuid4()}",
            "AWS::URLSuffix": _URL_SUFFIX,
            **dict.fromkeys(template.resources("AWS::Serverless::HttpApi"), STACK_NAME),
        }
    )
    queues = template.resources("AWS::SQS::Queue")
    # A dead-letter queue must exist before the queue that names it.
    for logical_id in sorted(queues, key=lambda queue: "RedrivePolicy" in queues[queue]):
        properties = template.resolve(queues[logical_id])
        template = template.with_references(_create_queue(aws, logical_id, properties))
    for logical_id, table in template.resources("AWS::DynamoDB::Table").items():
        properties = template.resolve({key: table[key] for key in table.keys() & _TABLE_PROPERTIES})
        template = template.with_references(_create_table(aws, logical_id, properties))
    for logical_id in template.resources("AWS::S3::Bucket"):
        template = template.with_references(_create_bucket(aws, logical_id))
    for logical_id in template.resources("AWS::SNS::Topic"):
        topic = aws.client("sns").create_topic(Name=f"{STACK_NAME}-{logical_id}")
        template = template.with_references({logical_id: topic["TopicArn"]})
    for parameter in template.resources("AWS::SSM::Parameter").values():
        aws.client("ssm").put_parameter(**template.resolve(parameter))
    return template


def _create_queue(aws: LocalAws, logical_id: str, properties: dict[str, Any]) -> dict[str, str]:
    attributes = {
        key: json.dumps(value) if isinstance(value, dict) else as_text(value)
        for key, value in properties.items()
        if key not in ("QueueName", "Tags")
    }
    name = f"{STACK_NAME}-{logical_id}{'.fifo' if attributes.get('FifoQueue') == 'true' else ''}"
    url = aws.client("sqs").create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    return {
        logical_id: url,
        f"{logical_id}.Arn": f"arn:aws:sqs:{aws.region}:{aws.account_id}:{name}",
        f"{logical_id}.QueueName": name,
        f"{logical_id}.QueueUrl": url,
    }


def _create_table(aws: LocalAws, logical_id: str, properties: dict[str, Any]) -> dict[str, str]:
    name = f"{STACK_NAME}-{logical_id}"
    table = aws.client("dynamodb").create_table(TableName=name, **properties)
    return {logical_id: name, f"{logical_id}.Arn": table["TableDescription"]["TableArn"]}


def _create_bucket(aws: LocalAws, logical_id: str) -> dict[str, str]:
    name = f"{STACK_NAME}-{logical_id.lower()}-{aws.account_id}"  # All accounts share the names.
    aws.client("s3").create_bucket(Bucket=name)
    return {logical_id: name, f"{logical_id}.Arn": f"arn:aws:s3:::{name}"}
