"""A SecureString in Parameter Store."""

from time import monotonic
from typing import TYPE_CHECKING

from clipferry.adapters.aws.clients import QUICK, new_client, outages
from clipferry.steps.ports.errors import Outage
from clipferry.steps.shared.events import log_warning

if TYPE_CHECKING:
    from types_boto3_ssm import SSMClient

_MAX_AGE_SECONDS = 300
_MIN_AGE_SECONDS = 1  # So that a stranger's wrong guesses cannot become a flood of reads.
_REST_SECONDS = 30  # After a failed read, so that not every call sits out AWS's timeouts.
_DELETED = "aws_ParameterNotFound"


class SsmSecret:
    """While Parameter Store is down, it goes on with the value that it has read."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._client: SSMClient = new_client("ssm", QUICK)
        self._value = ""
        self._read_at = self._failed_at = float("-inf")

    def get(self) -> str:
        return self._no_older_than(_MAX_AGE_SECONDS)

    def get_fresh(self) -> str:
        """For when the value did not work: the operator may just have changed it."""
        return self._no_older_than(_MIN_AGE_SECONDS)

    def is_stored(self) -> bool:
        """Raises Outage if Parameter Store cannot say."""
        try:
            self.get()
        except Outage as outage:
            if outage.reason == _DELETED:
                return False
            raise
        return True

    def _no_older_than(self, seconds: float) -> str:
        if monotonic() - self._read_at > seconds and monotonic() - self._failed_at > _REST_SECONDS:
            try:
                self._read()
            except Outage as outage:
                if not self._value or outage.reason == _DELETED:
                    raise
                log_warning("secret_stale", reason=outage.reason)
                self._failed_at = monotonic()
        return self._value

    def _read(self) -> None:
        with outages():
            answer = self._client.get_parameter(Name=self._name, WithDecryption=True)
        # A value that was pasted or piped in often ends in a newline.
        self._value, self._read_at = answer["Parameter"]["Value"].strip(), monotonic()
