import json
import traceback

import pytest

from clipferry.adapters.telemetry.logs import Bug
from clipferry.handlers import ingress

SECRET = "the-secret"
UPDATE = {
    "update_id": 7,
    "message": {"message_id": 1, "chat": {"id": 5, "type": "private"}, "text": "hello"},
}


class Webhook:
    def __init__(self, backend, monkeypatch, queue_url):
        self.sqs, self.queue_url = backend.aws.client("sqs"), queue_url
        environment = backend.environment("IngressFunction", {})
        for name, value in (environment | {"UPDATES_QUEUE_URL": queue_url}).items():
            monkeypatch.setenv(name, value)
        backend.put_secret("webhook-secret", f"{SECRET}\n")
        ingress._ports.cache_clear()

    def post(self, body=UPDATE, secret=SECRET):
        event = {
            "routeKey": "POST /webhook",
            "headers": {} if secret is None else {"x-telegram-bot-api-secret-token": secret},
            "body": body if isinstance(body, str) else json.dumps(body),
        }
        return ingress.handler(event, None)["statusCode"]

    def queued(self):
        answer = self.sqs.receive_message(QueueUrl=self.queue_url, MaxNumberOfMessages=10)
        return [json.loads(message["Body"])["id"] for message in answer.get("Messages", [])]


@pytest.fixture
def webhook(backend, monkeypatch, new_queue):
    return Webhook(backend, monkeypatch, new_queue())


def test_an_update_is_queued_once_however_often_it_comes(webhook):
    assert [webhook.post(), webhook.post()] == [200, 200]
    assert webhook.queued() == [7]


@pytest.mark.parametrize("secret", [None, "", "wrong", SECRET[:-1], f"{SECRET}é"])
def test_without_the_secret_nothing_is_queued(webhook, secret):
    assert webhook.post(secret=secret) == 401
    assert webhook.queued() == []


@pytest.mark.parametrize(
    "body", ["", "{", "[]", "{}", '{"update_id": 1, "message": 2}', " " * 2_000_000], ids=range(6)
)
def test_an_update_that_can_never_be_read_is_accepted_counted_and_logged(
    webhook, capsys, logged, body
):
    assert webhook.post(body) == 200
    assert [line["message"] for line in logged()] == ["update_unreadable"]
    assert json.loads(capsys.readouterr().out)["UnreadableUpdates"] == [1]
    assert webhook.queued() == []


def test_telegram_is_asked_to_repeat_an_update_that_could_not_be_queued(webhook):
    webhook.sqs.delete_queue(QueueUrl=webhook.queue_url)

    assert webhook.post() == 503


def test_until_the_secret_is_stored_nobody_gets_in(webhook, backend):
    backend.aws.client("ssm").delete_parameter(Name="/clipferry/local/webhook-secret")

    assert webhook.post() == 503
    assert webhook.queued() == []


def test_while_the_secret_changes_both_are_accepted(webhook, backend):
    backend.put_secret("webhook-secret", f"new {SECRET}")

    statuses = [webhook.post(secret=it) for it in ("new", SECRET, f"new {SECRET}", " ")]
    assert statuses == [200, 200, 401, 401]


def get(path):
    return ingress.handler({"routeKey": f"GET {path}"}, None)


def test_it_is_alive_but_not_ready_without_its_queue_and_says_no_more(webhook):
    webhook.sqs.delete_queue(QueueUrl=webhook.queue_url)

    assert get("/healthz") == {"statusCode": 200, "body": "OK"}
    assert get("/readyz") == {"statusCode": 503, "body": "Service Unavailable"}


def test_readiness_is_cached(webhook):
    assert get("/readyz")["statusCode"] == 200
    webhook.sqs.delete_queue(QueueUrl=webhook.queue_url)

    assert get("/readyz")["statusCode"] == 200


def test_a_bug_reaches_lambda_without_its_text(webhook, monkeypatch):
    monkeypatch.setattr(ingress, "read_update", lambda body, now: {}[body])

    with pytest.raises(Bug) as raised:
        webhook.post()
    assert "hello" not in "".join(traceback.format_exception(raised.value))
