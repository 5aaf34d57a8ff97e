"""How many messages each of a template's queues holds."""

from collections.abc import Callable

from clipferry_ops.local.stack import Stack
from clipferry_ops.template import Template

_ATTRIBUTES = {
    "waiting": "ApproximateNumberOfMessages",
    "delayed": "ApproximateNumberOfMessagesDelayed",
    "taken": "ApproximateNumberOfMessagesNotVisible",  # Being worked on, or deferred.
}


def depth_reader(template: Template, stack: Stack) -> Callable[[], dict[str, dict[str, int]]]:
    """Its answer is by logical id, in the template's order."""
    sqs = stack.aws.client("sqs", access_key="Playground")
    urls = {name: stack.resources[name] for name in template.resources("AWS::SQS::Queue")}

    def depth(url: str) -> dict[str, int]:
        answer = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=[*_ATTRIBUTES.values()])
        return {name: int(answer["Attributes"][key]) for name, key in _ATTRIBUTES.items()}

    return lambda: {name: depth(url) for name, url in urls.items()}
