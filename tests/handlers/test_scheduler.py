"""The scheduler before `clipferry setup`, and after a token is lost."""

from types import SimpleNamespace
from uuid import uuid4

from clipferry.handlers import scheduler


def test_only_a_stack_that_never_had_a_token_excuses_its_probe(
    bot, backend, telegram, monkeypatch, measured
):
    name, ssm = f"/clipferry/local/{uuid4().hex}", backend.aws.client("ssm")
    environment = backend.environment("SchedulerFunction", {"ProbeMinutes": "0"})
    for key, value in (environment | {"BOT_TOKEN_NAME": name}).items():
        monkeypatch.setenv(key, value)
    monkeypatch.setenv("TELEGRAM_API_URL", telegram.url)

    def run_new_instance():
        scheduler._ports.cache_clear()
        scheduler.handler({}, SimpleNamespace(get_remaining_time_in_millis=lambda: 55_000))
        scheduler._ports.cache_clear()
        return measured("ProbeSeconds"), len(measured("WebhookBacklog"))

    assert run_new_instance() == ([0], 0)
    ssm.put_parameter(Name=name, Value=telegram.token, Type="SecureString")
    assert run_new_instance() == ([0], 1)
    ssm.delete_parameter(Name=name)
    assert run_new_instance() == ([0], 1)
