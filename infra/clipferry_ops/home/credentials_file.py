"""The file that `home credentials` writes: all that `home run` needs to reach one stack."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from clipferry.domain.routes.home import NAME_PATTERN
from clipferry_ops.commands.inputs import file_text
from clipferry_ops.errors import CommandFailed


class Credentials(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    stack: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9-]*$")
    region: str = Field(pattern=r"^[a-z0-9-]+$")
    name: str = Field(pattern=NAME_PATTERN)
    access_key_id: str = Field(pattern=r"^\w+$")
    secret_access_key: str = Field(pattern=r"^[!-~]+$", repr=False)
    created_at: AwareDatetime


def read_credentials(path: str) -> Credentials:
    try:
        return Credentials.model_validate_json(file_text(path, what="credentials file"))
    except ValidationError:
        raise CommandFailed(
            "That is not a file from `clipferry home credentials`, or it has been changed."
        ) from None


@contextmanager
def new_private_file(path: Path) -> Iterator[BinaryIO]:
    """Only its owner can ever read it. It is removed if the block fails."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
        except BaseException:
            path.unlink(missing_ok=True)
            raise
    except FileExistsError:
        raise CommandFailed(f"{path} exists already. Pass another --output.") from None
    except OSError as error:
        raise CommandFailed(f"Cannot write {path}: {error.strerror}.") from None


def write_credentials(file: BinaryIO, credentials: Credentials) -> None:
    file.write(f"{credentials.model_dump_json(indent=2)}\n".encode())
    file.flush()  # A full disk must show while the key can still be taken back.
