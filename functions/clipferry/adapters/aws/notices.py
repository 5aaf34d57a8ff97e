"""The notices topic in SNS. Publishing there costs nothing until it happens, unlike an alarm."""

import os
from functools import cached_property
from typing import Any

from clipferry.adapters.aws.clients import QUICK, new_client, outages

_MAX_SUBJECT_CHARS = 99  # SNS's limit.


class SnsNotices:
    def __init__(self, topic_arn: str) -> None:
        self._topic_arn = topic_arn

    @cached_property
    def _client(self) -> Any:
        return new_client("sns", QUICK)

    def publish(self, subject: str, text: str) -> None:
        subject = f"{os.environ['STACK_NAME']}: {subject}"[:_MAX_SUBJECT_CHARS]
        with outages():
            self._client.publish(TopicArn=self._topic_arn, Subject=subject, Message=text)
