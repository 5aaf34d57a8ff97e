"""A SecureString in Parameter Store."""

from time import monotonic
from typing import TYPE_CHECKING

from clipferry.adapters.aws.clients import QUICK, new_client, outages

if TYPE_CHECKING:
    from types_boto3_ssm import SSMClient

_MAX_AGE_SECONDS = 300
_MIN_AGE_SECONDS = 1  # So that a stranger's wrong guesses cannot become a flood of reads.


class SsmSecret:
    def __init__(self, name: str) -> None:
        self._name = name
        self._client: SSMClient = new_client("ssm", QUICK)
        self._value = ""
        self._read_at = float("-inf")

    def get(self) -> str:
        return self._no_older_than(_MAX_AGE_SECONDS)

    def get_fresh(self) -> str:
        """For when the value did not work: the operator may just have changed it."""
        return self._no_older_than(_MIN_AGE_SECONDS)

    def _no_older_than(self, seconds: float) -> str:
        if monotonic() - self._read_at > seconds:
            with outages():
                answer = self._client.get_parameter(Name=self._name, WithDecryption=True)
            # A value that was pasted or piped in often ends in a newline.
            self._value, self._read_at = answer["Parameter"]["Value"].strip(), monotonic()
        return self._value
