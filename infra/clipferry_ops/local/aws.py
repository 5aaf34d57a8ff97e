"""SQS, SNS, DynamoDB, S3 and SSM on loopback, played by moto."""

import itertools
import json
import re
import threading
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any, Self

import boto3
from botocore.config import Config
from moto.core.request import Request as MotoRequest
from moto.core.routing import get_service_router
from moto.dynamodb.responses import DynamoHandler
from moto.s3.models import s3_backends
from moto.s3.responses import S3Response
from moto.sns.responses import SNSResponse
from moto.sqs.responses import SQSResponse
from moto.ssm.responses import SimpleSystemManagerResponse

from clipferry_ops.local import moto_patches
from clipferry_ops.local.loopback import LoopbackServer, Request, Response
from clipferry_ops.local.permissions import AwsCall

REGION = "us-east-1"
CALLS_PATH = "/_calls"  # No bucket's name can start with an underscore.
MAX_BODY_BYTES = 5 * 2**30  # S3's limit for one PUT.

_CREDENTIAL = re.compile(r"Credential=([^/]+)/\d+/[^/]+/(dynamodb|s3|sns|sqs|ssm)/")
# Called directly: moto's own server spends longer on finding these than they take to run.
_DISPATCH = {
    "dynamodb": DynamoHandler.dispatch,
    "sns": SNSResponse.dispatch,
    "sqs": SQSResponse.dispatch,
    "ssm": SimpleSystemManagerResponse.dispatch,
}
# moto's state is global, so each server in a process plays an account of its own.
_account_ids = itertools.count(123456789012)


class LocalAws:
    """Serves at `url` while its `with` block runs, and takes any access key.

    `GET /_calls` lists the calls so far by access key, service and operation, with the
    processor time that moto spent on them. `audit` sees each call before it is answered.
    """

    region = REGION

    def __init__(self) -> None:
        self.account_id = str(next(_account_ids))
        self.audit: Callable[[AwsCall], None] = lambda call: None
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._seconds: defaultdict[tuple[str, str, str], float] = defaultdict(float)
        self._counting = threading.Lock()
        self._cached_client = cache(self._new_client)
        self._cleanup = ExitStack()
        self._session: Any = boto3.Session()

    def __enter__(self) -> Self:
        moto_patches.install()
        server = LoopbackServer(self._answer, max_body_bytes=MAX_BODY_BYTES)
        self.url = self._cleanup.enter_context(server).url
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        with moto_patches.one_at_a_time("s3", "DeleteBucket"):
            s3 = s3_backends[self.account_id]["aws"]
            for bucket_name in s3.buckets:  # These names are shared by all accounts.
                s3_backends.bucket_accounts.pop(bucket_name, None)
            s3.reset()

    def client(self, service: str, *, access_key: str = "stack") -> Any:
        """A boto3 client for this server, which never retries."""
        return self._cached_client(service, access_key)

    def _new_client(self, service: str, access_key: str) -> Any:
        return self._session.client(
            service,
            region_name=REGION,
            endpoint_url=self.url,
            aws_access_key_id=access_key,
            aws_secret_access_key="local",
            config=Config(proxies={}, retries={"total_max_attempts": 1}, max_pool_connections=64),
        )

    def calls(self) -> list[dict[str, Any]]:
        with self._counting:
            return [
                dict(zip(("access_key", "service", "operation"), call, strict=True))
                | {"count": count, "seconds": self._seconds[call]}
                for call, count in sorted(self._counts.items())
            ]

    def _answer(self, request: Request) -> Response:
        if request.target == CALLS_PATH:
            body = json.dumps(self.calls()).encode()
            return Response(200, {"content-type": "application/json"}, body)
        credential = _CREDENTIAL.search(request.headers.get("authorization", ""))
        if credential is None:
            return Response(
                403, body=b"Only signed calls to DynamoDB, S3, SNS, SQS and SSM are served."
            )
        try:
            return self._call(request, access_key=credential[1], service=credential[2])
        except Exception:  # noqa: BLE001 - The caller learns more from this than from a hang-up.
            return Response(500, body=traceback.format_exc().encode())

    def _call(self, request: Request, *, access_key: str, service: str) -> Response:
        started = time.thread_time()  # Not the wall clock, which would count a long poll's wait.
        url = self.url + request.target
        headers = {**request.headers, "x-moto-account-id": self.account_id}
        call = MotoRequest.from_primitives(request.method, url, headers, request.body)
        operation = get_service_router(service).match(call)[0].name
        if service == "s3":
            has_key = "/" in call.path.strip("/")
            dispatch = S3Response.key_dispatch if has_key else S3Response.bucket_dispatch
        else:
            dispatch = _DISPATCH[service]
        with moto_patches.one_at_a_time(service, operation):
            status, reply_headers, body = dispatch(call, url, call.headers)
        status = int(status)
        with self._counting:
            self._counts[access_key, service, operation] += 1
            self._seconds[access_key, service, operation] += time.thread_time() - started
        self.audit(AwsCall(access_key, service, operation, request.target, request.body, status))
        return Response(
            status,
            {name: str(value) for name, value in reply_headers.items()},
            body.encode() if isinstance(body, str) else body or b"",
        )
