"""The operator's rules for sites, a SecureString each in Parameter Store."""

from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING

import boto3
from pydantic import TypeAdapter

from clipferry.adapters.aws.clients import QUICK, outages
from clipferry.adapters.formats import decode
from clipferry.domain.sites import SiteRule

if TYPE_CHECKING:
    from types_boto3_ssm import SSMClient

_MAX_AGE_SECONDS = 30


class SsmSiteRules:
    def __init__(self, path: str) -> None:
        self._path = path
        self._client: SSMClient = boto3.client("ssm", config=QUICK)
        self._rules: Sequence[SiteRule] = ()
        self._read_at = float("-inf")

    def current(self) -> Sequence[SiteRule]:
        if monotonic() - self._read_at > _MAX_AGE_SECONDS:
            pages = self._client.get_paginator("get_parameters_by_path")
            with outages():
                values = [
                    parameter["Value"]
                    for page in pages.paginate(Path=self._path, WithDecryption=True)
                    for parameter in page["Parameters"]
                ]
            self._rules = [decode(TypeAdapter(SiteRule), value) for value in values]
            self._read_at = monotonic()
        return self._rules
