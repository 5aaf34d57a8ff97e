"""Each function's environment, as template.yaml sets it. Ingress reads its three names itself."""

import os
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict

from clipferry.domain.chat.pacing import bulk_rate
from clipferry.domain.chat.shares import Share
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.releases import Channel
from clipferry.domain.values import ChatId, UserId

_COMMA_SEPARATED = BeforeValidator(lambda text: text.replace(",", " ").split())
_MaybeChat = Annotated[ChatId | None, BeforeValidator(lambda text: text or None)]


class _Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=str.upper, hide_input_in_errors=True, defer_build=True
    )
    table_name: str

    @classmethod
    def read(cls) -> Self:
        return cls.model_validate(dict(os.environ))


class _ConsumerSettings(_Settings):
    downloads_queue_url: str
    outbound_queue_url: str
    dead_letters_url: str
    lease_seconds: int

    @property
    def lease_time(self) -> timedelta:
        return timedelta(seconds=self.lease_seconds)


class _TelegramSettings(_Settings):
    telegram_api_url: str
    bot_token_name: str


class _BroadcastSettings(_Settings):
    broadcasts_queue_url: str
    pace_overall_per_second: int
    broadcast_senders: int

    @property
    def broadcast_per_second(self) -> float:
        return bulk_rate(self.pace_overall_per_second, senders=self.broadcast_senders)


class _ShareSettings(_Settings):
    daily_bytes: int
    user_share_percent: int
    user_share_seconds: int

    @property
    def share(self) -> Share:
        percent, seconds = self.user_share_percent, self.user_share_seconds
        return Share.of(daily_bytes=self.daily_bytes, percent=percent, seconds=seconds)


class _PartSettings(_Settings):
    max_parts: int
    max_parts_in_group: int

    @property
    def part_limits(self) -> PartLimits:
        return PartLimits(in_private=self.max_parts, in_group=self.max_parts_in_group)


class WorkerSettings(
    _ConsumerSettings, _TelegramSettings, _BroadcastSettings, _ShareSettings, _PartSettings
):
    downloaders: int
    updates_queue_url: str
    site_rules_path: str
    access: Literal["allowlist", "open"]
    group_members: Literal["off", "on"]
    admin_ids: Annotated[frozenset[UserId], _COMMA_SEPARATED]
    storage_chat_id: _MaybeChat
    daily_links: int
    max_upload_bytes: int


class DownloaderSettings(_ConsumerSettings, _ShareSettings, _PartSettings):
    bucket_name: str
    max_upload_bytes: int
    max_download_bytes: int
    max_duration_seconds: int
    site_rules_path: str
    allowed_sources: Annotated[tuple[str, ...], _COMMA_SEPARATED]
    yt_dlp_updates: Channel
    home_queue_url: str


class SenderSettings(_ConsumerSettings, _TelegramSettings):
    bucket_name: str
    storage_chat_id: _MaybeChat
    probe_chat_id: _MaybeChat
    upload_seconds: int
    broadcasts_queue_url: str
    broadcasts_dead_letters_url: str
    pace_overall_per_second: int
    pace_group_per_minute: int
    pace_chat_per_minute: int
    pace_chat_burst: int


class SchedulerSettings(_BroadcastSettings, _TelegramSettings):
    webhook_url: str
    webhook_secret_name: str
    probe_minutes: int
    notices_topic_arn: str
    downloads_queue_url: str
    outbound_queue_url: str


class UpdaterSettings(_Settings):
    bucket_name: str
    yt_dlp_updates: Channel
    package_index_url: str
