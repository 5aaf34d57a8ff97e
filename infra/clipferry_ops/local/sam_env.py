"""The file that points `sam local --env-vars` at a running stack."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.loopback import HOST
from clipferry_ops.local.resources import local_variables
from clipferry_ops.template import Template

FILE_NAME = "sam-env.json"


@contextmanager
def sam_env_file(template: Template, aws: LocalAws, api_url: str, data_dir: Path) -> Iterator[Path]:
    """The file is there only while the stack is. It names the secrets, and holds none."""
    functions = template.resources("AWS::Serverless::Function")
    updating = template
    if template.parameters.get("YtDlpUpdates") == "off":  # The updater can still be invoked.
        updating = template.with_parameters({"YtDlpUpdates": "stable"})
    environments = {}
    for logical_id, function in updating.resources("AWS::Serverless::Function").items():
        written = function.get("Environment", {}).get("Variables", {})
        variables = (template if logical_id in functions else updating).resolve(written)
        variables["AWS_ENDPOINT_URL"] = aws.url
        # A container can be given another address for a name, but not for 127.0.0.1.
        environments[logical_id] = {
            name: text.replace(f"http://{HOST}:", "http://localhost:")
            for name, text in local_variables(variables, aws, api_url).items()
        }

    path = data_dir / FILE_NAME
    path.write_text(json.dumps(environments, indent=2) + "\n")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
