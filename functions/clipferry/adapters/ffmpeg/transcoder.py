"""The Transcoder port, on ffmpeg: probe, plan, write only if needed, and describe what came out."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf
from pathlib import Path
from tempfile import mkdtemp

from clipferry.adapters.capacity import own_capacity
from clipferry.adapters.ffmpeg.assembling import assemble
from clipferry.adapters.ffmpeg.encoding import join, write
from clipferry.adapters.ffmpeg.image_headers import read_image_header
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.photos import Image, as_file, as_photo
from clipferry.adapters.ffmpeg.probing import probe
from clipferry.adapters.ffmpeg.process import Lagging, check_works, unless_short_of_memory
from clipferry.adapters.ffmpeg.tags import read_tags
from clipferry.adapters.ffmpeg.thumbnails import make_thumbnail
from clipferry.adapters.full_disk import owning_full_disk
from clipferry.adapters.telemetry.traces import span
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import Capacity
from clipferry.domain.media.files import Fetched, Kind, Playable, Prepared, Shape, Tags
from clipferry.domain.media.ladder import (
    SizeBudget,
    choose_strategy,
    fewest_parts,
    is_held_back,
    is_limited_by_parts,
)
from clipferry.domain.media.plans import Plan, plan_for
from clipferry.domain.media.specs import DownloadSpec, Form
from clipferry.domain.media.streams import Source
from clipferry.domain.media.stretching import is_stretched
from clipferry.domain.media.subtitles import MAX_SUBTITLE_BYTES, as_srt
from clipferry.domain.media.timelines import check_result
from clipferry.steps.ports.media import Check
from clipferry.steps.shared.events import log_event

MAX_TRIES = 5  # Each is planned from how the last one missed, so a second nearly always fits.


@dataclass(frozen=True)
class _Made:
    """The finished files, and what Prepared says about how they were made."""

    results: list[Source]
    is_reduced: bool = False
    is_limited: bool = False
    fewest_parts: int = 1


@dataclass(frozen=True)
class FfmpegTranscoder:
    speed: float = 1
    """How quick a core is thought to be, against the rates in domain/media/strategies.py."""
    capacity: Capacity = field(default_factory=own_capacity)

    def check_programs(self) -> None:
        check_works("ffprobe", "ffmpeg")

    @span("prepare")
    def prepare(
        self,
        fetched: Fetched,
        spec: DownloadSpec,
        *,
        max_duration_seconds: float,
        folder: Path,
        deadline: datetime,
        check: Check | None = None,
    ) -> Prepared:
        """Leaves the sources as they are, and adds to the folder only what it returns."""
        leash, path = Leash(deadline, check, self.capacity), fetched.sources[0]
        with _explaining(leash), _workspace(folder) as workspace:
            if spec.variant.form is Form.SUBTITLES:
                return _subtitles(path, spec, workspace)
            if fetched.is_photo and (header := read_image_header(path)):
                image = Image(path, header)
                prepared = self._image(image, spec, max_duration_seconds, workspace, leash)
            else:
                prepared = self._streams(fetched, spec, max_duration_seconds, workspace, leash)
        return replace(prepared, is_short_of_memory=leash.is_short_of_memory)

    def _image(
        self, image: Image, spec: DownloadSpec, max_seconds: float, workspace: Path, leash: Leash
    ) -> Prepared:
        if spec.variant.form is Form.AUDIO:
            raise VideoUnavailable(Reason.NO_SOUND)
        is_file = spec.variant.form is Form.FILE or spec.variant.is_document
        if image.header.may_move and not is_file:
            try:
                with _workspace(workspace) as inner:
                    animation = Fetched((image.path,), loops=True)
                    return self._streams(animation, spec, max_seconds, inner, leash)
            except VideoUnavailable as failure:
                if failure.reason not in (Reason.NOT_VIDEO, Reason.UNPLAYABLE, Reason.LOW_MEMORY):
                    raise
                leash.is_short_of_memory |= failure.reason is Reason.LOW_MEMORY
                is_file = failure.reason is not Reason.NOT_VIDEO  # Otherwise it has only one frame.
        send = as_file if is_file else as_photo
        return send(image, workspace, max_bytes=spec.max_file_bytes, leash=leash)

    def _streams(
        self,
        fetched: Fetched,
        spec: DownloadSpec,
        max_seconds: float,
        workspace: Path,
        leash: Leash,
    ) -> Prepared:
        sources = assemble(fetched, spec, workspace, max_seconds=max_seconds, leash=leash)
        is_spliced_smaller = leash.is_short_of_memory
        plan = plan_for(
            sources, spec.variant, max_duration_seconds=max_seconds, loops=fetched.loops
        )
        if is_stretched(plan):
            raise VideoUnavailable(Reason.TOO_COMPLEX)
        if plan.kind is Kind.AUDIO and plan.sound:
            plan = replace(plan, tags=read_tags(plan.sound.path, leash=leash))
        made = self._make(plan, spec, workspace, leash)
        check_result(plan, made.results)
        parts = _playables(plan, made.results, sources, fetched.cover, workspace, leash)
        kept = {*fetched.sources, *(it.path for it in parts)}
        for spliced in {it.path for it in sources} - kept:
            spliced.unlink()
        is_mute = not any(it.sound for it in sources)
        return Prepared(
            tuple(parts),
            made.is_reduced or is_spliced_smaller,
            plan.tags or Tags(),
            is_limited=made.is_limited,
            fewest_parts=made.fewest_parts,
            lacks_sound=fetched.promises_sound and is_mute and plan.kind is Kind.VIDEO,
            is_mute=is_mute,
            source_side_pixels=min(plan.picture.stream.displayed_size) if plan.picture else 0,
        )

    def _make(self, plan: Plan, spec: DownloadSpec, workspace: Path, leash: Leash) -> _Made:
        if plan.ready and _size(plan.ready.path) <= spec.max_file_bytes:
            return _Made([plan.ready])
        if plan.kind is Kind.DOCUMENT:
            return _Made([_probe_result(_joined(plan, spec, workspace, leash), leash)])
        return self._fitted(plan, spec, workspace, leash)

    def _fitted(self, plan: Plan, spec: DownloadSpec, workspace: Path, leash: Leash) -> _Made:
        budget = SizeBudget(
            part_bytes=spec.max_file_bytes,
            max_parts=spec.max_parts,
            speed=self.speed * self.capacity.speed,
            memory_bytes=leash.memory_bytes,
            threads=self.capacity.threads,
        )
        first_budget, is_limited = budget, False
        for _ in range(MAX_TRIES):
            seconds_left = leash.seconds_left
            strategy = choose_strategy(plan, budget, seconds_left=seconds_left)
            # Any try counts: a chat with more parts would have gone another way from there on.
            is_limited |= is_limited_by_parts(plan, budget, seconds_left=seconds_left)
            folder = Path(mkdtemp(dir=workspace))
            try:
                threads = budget.threads_for(strategy, plan)
                paths = write(plan, strategy, folder, leash=leash, threads=threads)
            except Lagging as lag:
                budget = budget.after_lag(strategy, plan, needed_seconds=lag.needed_seconds)
                reason = Reason.TOO_SLOW
            except VideoUnavailable as failure:
                if failure.reason is not Reason.LOW_MEMORY:
                    raise
                budget, reason = budget.after_running_out(strategy, plan), failure.reason
                leash.last_error = failure.program_error
            else:
                largest_bytes = max(map(_size, paths))
                if largest_bytes <= spec.max_file_bytes:
                    ample = replace(
                        budget, memory_bytes=inf, speed=budget.speed / self.capacity.speed
                    )
                    leash.is_short_of_memory |= is_held_back(
                        strategy, plan, ample, seconds_left=seconds_left
                    )
                    return _Made(
                        [_probe_result(path, leash) for path in paths],
                        is_reduced=strategy.is_reduced or strategy.was_capped(largest_bytes),
                        is_limited=is_limited,
                        fewest_parts=fewest_parts(
                            plan, replace(first_budget, max_parts=len(paths))
                        ),
                    )
                budget = budget.after_overshoot(strategy, times=largest_bytes / spec.max_file_bytes)
                reason = Reason.TOO_LARGE
            shutil.rmtree(folder)
        raise VideoUnavailable(reason)


@contextmanager
def _explaining(leash: Leash) -> Iterator[None]:
    """Gives a refusal the latest error of a program, which we may have passed over at the time."""
    try:
        yield
    except VideoUnavailable as failure:
        if failure.reason in (Reason.UNPLAYABLE, Reason.INCOMPLETE, Reason.LOW_MEMORY):
            failure.program_error = failure.program_error or leash.last_error
        if error := failure.program_error:
            log_event(
                "conversion_failed",
                reason=failure.reason,
                program=error.program,
                exit_status=error.exit_status,
            )
        raise


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    """A folder for one item, since a post's items share theirs. A failure deletes it."""
    with ExitStack() as on_failure, owning_full_disk(folder):
        workspace = Path(mkdtemp(dir=folder))
        on_failure.callback(shutil.rmtree, workspace)
        yield workspace
        on_failure.pop_all()


def _subtitles(source: Path, spec: DownloadSpec, workspace: Path) -> Prepared:
    if _size(source) > MAX_SUBTITLE_BYTES:
        raise VideoUnavailable(Reason.TOO_LARGE)
    path = workspace / "subtitles.srt"
    text = source.read_text("utf-8-sig", errors="replace")
    path.write_text(as_srt(text, spec.variant.clip), "utf-8")
    if _size(path) > spec.max_file_bytes:
        raise VideoUnavailable(Reason.TOO_LARGE)
    return Prepared((Playable(path, Kind.DOCUMENT, "srt", Shape(), None),))


def _joined(plan: Plan, spec: DownloadSpec, workspace: Path, leash: Leash) -> Path:
    streams = [track.stream for track in (plan.picture, plan.sound) if track]
    least_bytes = sum(it.bits_per_second * (it.duration_seconds or 0) for it in streams) / 8
    if plan.ready is None and least_bytes <= spec.max_file_bytes:
        path = join(plan, workspace, leash=leash)
        if _size(path) <= spec.max_file_bytes:
            return path
    raise VideoUnavailable(Reason.TOO_LARGE)


def _probe_result(path: Path, leash: Leash) -> Source:
    try:
        return probe(path, leash=leash)
    except VideoUnavailable as failure:
        # The source was whole, so fetching it again would give the same.
        if failure.reason is Reason.INCOMPLETE:
            raise VideoUnavailable(Reason.UNPLAYABLE) from None
        raise


def _playables(
    plan: Plan,
    results: list[Source],
    sources: list[Source],
    cover: Path | None,
    workspace: Path,
    leash: Leash,
) -> list[Playable]:
    if plan.kind is Kind.AUDIO:
        cover = _optional_thumbnail(cover, sources, workspace, leash)
        return [_audio(result, cover) for result in results]
    if plan.kind is Kind.DOCUMENT:
        cover = _optional_thumbnail(cover, results, workspace, leash)
        return [Playable(it.path, plan.kind, it.extension, Shape(), cover) for it in results]
    return [_video(result, plan, workspace, leash) for result in results]


def _optional_thumbnail(
    cover: Path | None, sources: list[Source], workspace: Path, leash: Leash
) -> Path | None:
    with unless_short_of_memory(leash):
        return make_thumbnail(cover, sources, workspace, leash=leash)
    return None


def _audio(result: Source, cover: Path | None) -> Playable:
    if result.sound is None or not result.duration_seconds:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    shape = Shape(duration_seconds=result.duration_seconds)
    return Playable(result.path, Kind.AUDIO, result.extension, shape, cover)


def _video(result: Source, plan: Plan, workspace: Path, leash: Leash) -> Playable:
    picture = result.picture or result.art  # A short clip, or a last part, can be one frame.
    if picture is None:  # The sound of a clip can outlast the picture.
        raise VideoUnavailable(Reason.CLIP_PAST_END if plan.clip else Reason.UNPLAYABLE)
    thumbnail = make_thumbnail(None, [result], workspace, leash=leash)
    if thumbnail is None:  # It is also the proof that the picture decodes.
        raise VideoUnavailable(Reason.UNPLAYABLE)
    width, height = picture.displayed_size
    shape = Shape(width=width, height=height, duration_seconds=result.duration_seconds)
    return Playable(result.path, plan.kind, "mp4", shape, thumbnail)


def _size(path: Path) -> int:
    return path.stat().st_size
