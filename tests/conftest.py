"""Sets up every test run, and keeps it from real accounts whatever the developer's shell holds."""

import gc
import os
from functools import cache

import botocore.session
import pytest
import typer.testing
from httpx._transports import default as httpx_transports
from hypothesis import settings
from xdist.scheduler import LoadFileScheduling

from clipferry_ops.programs import ensure_programs

for name in [name for name in os.environ if name.startswith("AWS_") or name == "BOT_TOKEN"]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    SAM_CLI_TELEMETRY="0",
    # What the template gives every function.
    STACK_NAME="local",
    CHAT_HASH_KEY="testing",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Each command makes a session of its own, which would read AWS's endpoints and models again.
botocore.session.create_loader = cache(botocore.session.create_loader)
# Each HTTP client would read all the certificate authorities again, which takes 30 ms.
httpx_transports.create_ssl_context = cache(httpx_transports.create_ssl_context)
# Each command that a test runs would build all the commands again from their signatures.
typer.testing._get_command = cache(typer.testing._get_command)

pytest_plugins = ["tests.support.fixtures"]

# Every other shared fixture that starts a server depends on one of these.
SERVER_FIXTURES = {"site", "telegram"}

# These end-to-end tests start stacks of their own. The others use the `stack` fixture.
WITH_OWN_STACK = ("test_fresh_ytdlp.py", "test_playground_page.py", "test_telemetry.py")


class OneSharedStack(LoadFileScheduling):
    """Gives the users of the shared stack to one worker, so that the others start none."""

    def _split_scope(self, nodeid):
        path = super()._split_scope(nodeid)
        shares_stack = path.startswith("tests/e2e/") and not path.endswith(WITH_OWN_STACK)
        return "shared stack" if shares_stack else path


def pytest_xdist_make_scheduler(config, log):
    return OneSharedStack(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_configure():
    """The tests run the ffmpeg that the media layer ships."""
    os.environ["PATH"] = f"{ensure_programs()}{os.pathsep}{os.environ['PATH']}"


def pytest_collection_finish():
    """What is imported by now lives to the end, so no garbage collection need look through it."""
    gc.freeze()


@pytest.hookimpl(tryfirst=True)  # The marks must be there before `-m` selects by them.
def pytest_collection_modifyitems(items):
    for item in items:
        # The real side of a port's test asks for its fixtures only once it runs.
        is_real_side = hasattr(item, "callspec") and item.callspec.params.get("side") == "real"
        if is_real_side or SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.server)
