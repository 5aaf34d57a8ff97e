"""The world that the bot's tests share. Each test keeps to chats and links of its own."""

import io
import json
from uuid import uuid4

import pytest

from clipferry.adapters.formats import encode
from clipferry.adapters.telemetry.logs import logger
from clipferry.domain.links.sites import SiteRule
from clipferry_ops.local.roles import DENIALS_LOG
from clipferry_ops.simulator import TelegramSimulator
from tests.support.bot_api import problems_with_call
from tests.support.metrics import metric_values
from tests.support.pipeline import Backend, Pipeline
from tests.support.site import Site
from tests.support.stack import LocalStack, assert_roles_allowed_every_call


@pytest.fixture(scope="session")
def site():
    with Site() as site:
        yield site


@pytest.fixture
def telegram():
    """A Telegram of this test's own. Every call that the bot makes to it is held to the spec."""
    with TelegramSimulator() as telegram:
        yield telegram
        assert_calls_meet_the_spec(telegram.calls())


@pytest.fixture(scope="session")
def backend(site):
    with Backend(site) as backend:
        yield backend


@pytest.fixture
def bot(backend, telegram):
    return Pipeline(backend, telegram)


@pytest.fixture
def set_rule(bot, backend):
    """Stores a site's rule, and starts the functions afresh so that they see it."""
    names = set()

    def set_rule(domain="127.0.0.1", *, admin=1, **settings):
        backend.put_secret(f"sites/{domain}", encode(SiteRule(domain=domain, **settings)))
        names.add(f"/clipferry/local/sites/{domain}")
        bot.configure(AdminIds=admin)

    yield set_rule
    for name in names:
        backend.aws.client("ssm").delete_parameter(Name=name)


@pytest.fixture(scope="session")
def shared_stack(site, tmp_path_factory):
    with (
        TelegramSimulator() as telegram,
        LocalStack(telegram, site, tmp_path_factory.mktemp("stack"), Access="open") as stack,
    ):
        yield stack


@pytest.fixture
def stack(shared_stack):
    earlier = len(shared_stack.telegram.calls())
    yield shared_stack
    shared_stack.telegram.clear_faults()
    assert_calls_meet_the_spec(shared_stack.telegram.calls()[earlier:])
    assert_roles_allowed_every_call(shared_stack.data_dir)


@pytest.fixture(scope="session", autouse=True)
def _roles_hold_on_every_stack(tmp_path_factory):
    """For the stacks that tests start without LocalStack."""
    yield
    for log in tmp_path_factory.getbasetemp().rglob(DENIALS_LOG.name):
        assert_roles_allowed_every_call(log.parents[1])


def assert_calls_meet_the_spec(calls):
    assert [problem for call in calls if call.ok for problem in problems_with_call(call)] == []


@pytest.fixture
def new_queue(backend):
    def create():
        return backend.aws.client("sqs").create_queue(
            QueueName=f"{uuid4().hex}.fifo", Attributes={"FifoQueue": "true"}
        )["QueueUrl"]

    return create


@pytest.fixture(scope="session", autouse=True)
def _logger_outlives_each_test():
    """Made within a test that captures its output, the logger would keep that closed stream."""
    logger()


@pytest.fixture
def logged():
    """Gives the JSON lines that were logged during the test."""
    stream, handler = io.StringIO(), logger().registered_handler
    before = handler.setStream(stream)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    handler.stream = before


@pytest.fixture
def measured(capsys):
    """Gives a metric's values during the test, where it has exactly these further dimensions."""
    printed = []

    def values(name, **dimensions):
        printed.append(capsys.readouterr().out)
        return metric_values("".join(printed), name, **dimensions)

    return values
