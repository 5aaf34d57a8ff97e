"""The environment that Lambda would give a function. Nearly nothing of the user's gets in."""

import os
from collections.abc import Sequence
from pathlib import Path

from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.loopback import HOST

# Behind a company's TLS inspection, nothing can be fetched without these.
_PASSED_ON = ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE")


def lambda_environment(
    *,
    aws: LocalAws,
    logical_id: str,
    function_name: str,
    memory_mb: int,
    code_dir: Path,
    program_dirs: Sequence[Path],
) -> dict[str, str]:
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
        "AWS_ACCESS_KEY_ID": logical_id,  # Tells whose calls are whose.
        "AWS_SECRET_ACCESS_KEY": "local",
        "AWS_ENDPOINT_URL": aws.url,
        "AWS_REGION": aws.region,
        "AWS_DEFAULT_REGION": aws.region,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_LAMBDA_FUNCTION_NAME": function_name,
        "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(memory_mb),
        "AWS_LAMBDA_INITIALIZATION_TYPE": "on-demand",
        "AWS_LAMBDA_LOG_GROUP_NAME": f"/aws/lambda/{function_name}",
        "LAMBDA_TASK_ROOT": str(code_dir),
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join([*map(str, program_dirs), os.defpath]),
        "PYTHONPATH": str(code_dir),
        "TZ": "UTC",
        # With no proxy variable at all, Python asks macOS for its settings, which crashes a fork.
        "no_proxy": HOST,
    }
