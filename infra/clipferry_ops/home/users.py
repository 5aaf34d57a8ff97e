"""An IAM user for each home machine, which holds the stack's DownloadPolicy and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from botocore.exceptions import BotoCoreError, ClientError

from clipferry.adapters.machine import now
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.credentials_file import Credentials


class HomeUsers:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._iam = connection, connection.client("iam")
        self._region: str = connection.client("ssm").meta.region_name
        self._path = f"/clipferry/{self._region}/{connection.name}/"
        # A user's name is unique in the account, whatever its path, and has at most 64 characters.
        self._prefix = f"clipferry-home-{sha256(self._path.encode()).hexdigest()[:8]}-"

    def names(self) -> list[str]:
        pages = self._iam.get_paginator("list_users").paginate(PathPrefix=self._path)
        users = pages.search("Users[].UserName")
        return sorted(it.removeprefix(self._prefix) for it in users if it.startswith(self._prefix))

    @contextmanager
    def creating(self, name: str) -> Iterator[Credentials]:
        """The user is deleted again if anything fails before the block has stored its key."""
        policy, user = self._connection.resource("DownloadPolicy"), self._prefix + name
        if name.lower() in map(str.lower, self.names()):  # IAM does not tell cases apart.
            raise _taken(name)
        try:
            self._iam.create_user(UserName=user, Path=self._path)
        except self._iam.exceptions.EntityAlreadyExistsException:
            raise _taken(name) from None
        try:
            self._iam.attach_user_policy(UserName=user, PolicyArn=policy)
            key = self._iam.create_access_key(UserName=user)["AccessKey"]
            yield Credentials(
                stack=self._connection.name,
                region=self._region,
                name=name,
                access_key_id=key["AccessKeyId"],
                secret_access_key=key["SecretAccessKey"],
                created_at=now(),
            )
        except BaseException:
            self._undo(name)
            raise

    def delete(self, name: str) -> None:
        """The keys go first, since they are what gives access. A second call finishes the rest."""
        iam, user = self._iam, self._prefix + name
        gone = suppress(iam.exceptions.NoSuchEntityException)  # IAM's lists lag behind its writes.
        with gone:
            for key in iam.list_access_keys(UserName=user)["AccessKeyMetadata"]:
                with gone:
                    iam.delete_access_key(UserName=user, AccessKeyId=key["AccessKeyId"])
            for policy in iam.list_attached_user_policies(UserName=user)["AttachedPolicies"]:
                with gone:
                    iam.detach_user_policy(UserName=user, PolicyArn=policy["PolicyArn"])
            iam.delete_user(UserName=user)

    def _undo(self, name: str) -> None:
        try:
            self.delete(name)
        except (BotoCoreError, ClientError):
            raise CommandFailed(
                "The credentials were not made, and their IAM user could not be deleted. Check "
                f"your permissions in IAM, then run `clipferry home revoke {name}`."
            ) from None


def _taken(name: str) -> CommandFailed:
    return CommandFailed(
        f"{name} has credentials already. Pass another --name, "
        f"or first run `clipferry home revoke {name}`."
    )
