"""`clipferry home run` as a process, and links that a local stack sends to it."""

import os
import subprocess
import sys
from pathlib import Path

from clipferry.adapters.formats import encode
from clipferry.domain.links.sites import SiteRule
from tests.support.stack import wait_until

CLIPFERRY = Path(sys.executable).with_name("clipferry")
# The site's other name, so that the rule leaves the links of other tests alone.
HOME_DOMAIN = "localhost"
HOME_RULE = f"/clipferry/local/sites/{HOME_DOMAIN}"


def set_home_rule(stack):
    rule = SiteRule(domain=HOME_DOMAIN, routes=("direct", "home"))
    stack.aws("ssm").put_parameter(Name=HOME_RULE, Value=encode(rule), Type="SecureString")


def refused_once(link):
    """Gives an address under the rule. Its first request, which is Lambda's, gets a 403."""
    return link.fail(403, times=1).url.replace("127.0.0.1", HOME_DOMAIN)


def living_processes():
    """Each one's parent, by its id."""
    listing = subprocess.check_output(["ps", "-Ao", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


class HomeProcess:
    def __init__(self, stack, site, folder, command=CLIPFERRY, environment=os.environ):
        self.scratch, self._log_path = folder / "tmp", folder / "log"
        self.scratch.mkdir(parents=True)
        options = [f"--data-dir={stack.data_dir}", f"--allow-source={site.address}"]
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                [command, "home", "run", "--parallel=1", f"--name={folder.name}", *options],
                env={**environment, "TMPDIR": str(self.scratch)},
                cwd=folder,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    @property
    def log(self):
        return self._log_path.read_text()

    @property
    def is_running(self):
        return self.process.poll() is None

    @property
    def is_downloading(self):
        return any(self.scratch.glob("*/clipferry/*"))

    def wait_until_online(self):
        wait_until(lambda: "is online" in self.log or not self.is_running)
        assert self.is_running, self.log

    def family(self):
        """Its own process id, then those of all that it has started, parents first."""
        parents, family = living_processes(), [self.process.pid]
        for member in family:
            family.extend(pid for pid, parent in parents.items() if parent == member)
        return family
