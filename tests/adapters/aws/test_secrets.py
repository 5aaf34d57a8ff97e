"""A secret outlasts an outage of Parameter Store."""

from unittest.mock import patch

import pytest
from botocore.exceptions import EndpointConnectionError

from clipferry.adapters.aws import secrets
from clipferry.steps.ports.errors import Outage

NAME = "/clipferry/local/spare"


@pytest.fixture
def clock(monkeypatch):
    seconds = [0]
    monkeypatch.setattr(secrets, "monotonic", lambda: seconds[0])
    return seconds


@pytest.fixture
def secret(backend, clock):
    backend.put_secret("spare", "old")
    return secrets.SsmSecret(NAME)


def down(secret):
    error = EndpointConnectionError(endpoint_url="")
    return patch.object(secret._client, "get_parameter", side_effect=error)


def test_it_goes_on_with_what_it_has_and_asks_again_later(backend, secret, clock):
    secret.get()
    backend.put_secret("spare", "new")
    clock[0] += 600
    with down(secret) as read:
        assert [secret.get(), secret.get_fresh(), secret.get()] == ["old"] * 3
    assert read.call_count == 1

    clock[0] += 60
    assert secret.get() == "new"


def test_with_nothing_read_yet_the_work_waits(secret):
    with down(secret), pytest.raises(Outage):
        secret.get()
    assert secret.get() == "old"


def test_a_secret_that_was_deleted_is_not_kept(backend, secret, clock):
    secret.get()
    backend.aws.client("ssm").delete_parameter(Name=NAME)
    clock[0] += 600
    with pytest.raises(Outage):
        secret.get()
