"""Who is served."""

from dataclasses import dataclass

from clipferry.domain.values import UserId


@dataclass(frozen=True)
class Access:
    is_open: bool
    admin_ids: frozenset[UserId]

    def serves(self, user_id: UserId) -> bool:
        return self.is_open or user_id in self.admin_ids
