"""What every call to AWS shares: its timeouts, and the meaning of its failure."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError
from botocore.session import Session

from clipferry.steps.ports.errors import Outage

# botocore's own 60 s would outlast the worker and ingress. These calls take milliseconds.
QUICK = Config(connect_timeout=1, read_timeout=2, retries={"mode": "standard", "max_attempts": 2})
# botocore applies the connect timeout to each write of a body too, so a short one would end an
# upload at the first stall.
BULK = QUICK.merge(Config(connect_timeout=30, read_timeout=30))
# On a slow uplink, an upload's last megabytes wait in the socket's buffer before S3 can answer.
_BULK_PATIENCE = 4

_OUR_MISTAKES = {"ValidationException", "InvalidMessageContents", "InvalidParameterValue"}

_session = cache(Session)


def new_client(service: str, config: Config) -> Any:
    """From botocore alone: boto3 adds only what we do not use, and a tenth to a cold start."""
    # A home connection is slower than Lambda's, above all while a video is on its way up.
    if seconds := float(os.environ.get("AWS_TIMEOUT_SECONDS", 0)):
        seconds *= _BULK_PATIENCE if config is BULK else 1
        config = config.merge(Config(connect_timeout=seconds, read_timeout=seconds))
    return _session().create_client(service, config=config)


def error_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def outages(**expected: Exception) -> Iterator[None]:
    """Unless the request itself is wrong, work waits: for AWS, or for a role to be mended.

    A keyword names one of AWS's error codes, and gives the error to raise for it instead.
    """
    try:
        yield
    except ParamValidationError:
        raise
    except BotoCoreError as error:
        raise Outage(f"aws_{type(error).__name__}") from error
    except ClientError as error:
        if error_code(error) in expected:
            raise expected[error_code(error)] from None
        if error_code(error) in _OUR_MISTAKES:
            raise
        raise Outage(f"aws_{error_code(error)}") from error
