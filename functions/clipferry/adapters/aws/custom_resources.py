"""The answer that CloudFormation waits for from a custom resource."""

from collections.abc import Callable
from typing import Any

import httpx

_MAX_REASON_LENGTH = 500  # The whole answer may have 4,096 bytes.


def answer_request(event: dict[str, Any], work: Callable[[], dict[str, Any] | None]) -> None:
    """The work may return more of the answer's fields, such as `Data`."""
    answer = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    # The id stays unless the work changes it, since CloudFormation would delete the old one.
    answer["PhysicalResourceId"] = event.get("PhysicalResourceId", event["LogicalResourceId"])
    try:
        answer |= {"Status": "SUCCESS", **(work() or {})}
    except Exception as error:  # noqa: BLE001 - without an answer, the stack hangs.
        answer |= {"Status": "FAILED", "Reason": repr(error)[:_MAX_REASON_LENGTH]}
    # The address is signed for an empty content type. If this raises, Lambda runs us again.
    response = httpx.put(event["ResponseURL"], json=answer, headers={"Content-Type": ""})
    response.raise_for_status()
