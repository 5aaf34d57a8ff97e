"""Runs a built function under AWS's runtime interface emulator and client, without a container."""

import os
import shlex
import socket
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, Self

import httpx

from clipferry_ops.local.errors import InvocationFailed
from clipferry_ops.local.loopback import HOST
from clipferry_ops.programs.folders import fill_once, tools_folder
from scripts.built_template import BuiltFunction
from scripts.lambda_python import lambda_python
from scripts.lambda_runtime import UV_TARGET

CLIENT_VERSION = "4.2.2"
START_SECONDS = 30
_MOUNT_READ_ONLY = 'mount -o bind,ro "$1" "$1" && shift && exec "$@"'


def read_only(folder: Path) -> list[str]:
    """A prefix for a command that is to see the folder read-only. File modes do not bind root."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    return [*unshare, "sh", "-c", _MOUNT_READ_ONLY, "sh", str(folder)]


@cache
def can_mount(folder: Path) -> bool:
    """Some systems, Ubuntu 24.04 and most containers among them, allow no user namespaces."""
    command = [*read_only(folder), "test", "!", "-w", str(folder)]
    return subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0


class EmulatedFunction:
    """One instance, for as long as its `with` block runs. It takes one event at a time."""

    def __init__(
        self, built: BuiltFunction, environment: Mapping[str, str], data_dir: Path
    ) -> None:
        self.log_path = data_dir / "logs" / f"{built.name}.log"
        self._built = built
        self._scratch = data_dir / "scratch" / built.name
        self._lock = threading.Lock()
        packages = [built.code, *(layer / "python" for layer in built.layers), _client()]
        self._environment = {
            **environment,
            "LAMBDA_TASK_ROOT": str(built.code),
            "PATH": ":".join([*(str(layer / "bin") for layer in built.layers), os.defpath]),
            "PYTHONPATH": ":".join(map(str, packages)),
            "TMPDIR": str(self._scratch),
        }

    def __enter__(self) -> Self:
        self._scratch.mkdir(parents=True)
        self.log_path.parent.mkdir(exist_ok=True)
        # No site-packages, no working folder on the path, and no bytecode left in the build.
        python = [str(lambda_python()), "-S", "-P", "-B", "-m", "awslambdaric", self._built.handler]
        bootstrap = self._scratch.with_suffix(".sh")
        code = shlex.quote(str(self._built.code))
        bootstrap.write_text(f"#!/bin/sh\ncd {code} && exec {shlex.join(python)}\n")
        bootstrap.chmod(0o755)

        self._port, api_port = _free_ports()
        build = self._built.code.parent
        command = [
            *(read_only(build) if can_mount(build) else []),
            os.environ["LAMBDA_EMULATOR"],
            # Without both addresses it listens on every interface.
            *("--runtime-interface-emulator-address", f"{HOST}:{self._port}"),
            *("--runtime-api-address", f"{HOST}:{api_port}"),
            str(bootstrap),
        ]
        with self.log_path.open("ab") as log:
            self._process = subprocess.Popen(command, env=self._environment, stdout=log, stderr=log)
        self._ready_by = time.monotonic() + START_SECONDS
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()  # It ends the runtime first.
        self._process.wait()

    def invoke(self, event: Any) -> Any:
        with self._lock:
            response = self._post(event)
        try:  # Errors and timeouts are answered with a 200 too.
            result = response.json()
        except ValueError:
            raise InvocationFailed(f"answered {response.text!r}") from None
        if isinstance(result, dict) and "errorType" in result:
            raise InvocationFailed(f"raised {result}")
        return result

    def _post(self, event: Any) -> httpx.Response:
        url = f"http://{HOST}:{self._port}/2015-03-31/functions/function/invocations"
        while True:
            try:
                return httpx.post(url, json=event, timeout=None, trust_env=False)
            except httpx.TransportError as error:
                is_starting = self._process.poll() is None and time.monotonic() < self._ready_by
                if not (is_starting and isinstance(error, httpx.ConnectError)):
                    raise InvocationFailed("cannot be reached") from error
                time.sleep(0.05)


def _client() -> Path:
    def install(folder: Path, downloads: Path) -> None:
        command = [os.environ["UV"], "pip", "install", "--quiet", f"--target={folder}", *UV_TARGET]
        subprocess.run([*command, f"awslambdaric=={CLIENT_VERSION}"], check=True)

    folder = tools_folder() / f"awslambdaric-{CLIENT_VERSION}"
    fill_once(folder, install)
    return folder


def _free_ports() -> list[int]:
    with ExitStack() as cleanup:
        servers = [cleanup.enter_context(socket.create_server((HOST, 0))) for _ in range(2)]
        return [server.getsockname()[1] for server in servers]
