"""From the files of a download to sources on the viewer's clock, each as long as was promised."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import inf
from pathlib import Path

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.probing import probe
from clipferry.adapters.ffmpeg.splicing import splice
from clipferry.adapters.ffmpeg.transport_streams import cut_at_splices
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Fetched, Piece, Timeline
from clipferry.domain.media.plans import Plan, plan_for
from clipferry.domain.media.specs import DownloadSpec, Form, Variant
from clipferry.domain.media.streams import Source
from clipferry.domain.media.stretching import is_stretched
from clipferry.domain.media.timelines import (
    ProbedPiece,
    check_length,
    keeping_gaps,
    placed,
    shown_part,
)
from clipferry.steps.ports.errors import SoundMissing

_OVERHANG_SECONDS = 1


def assemble(
    fetched: Fetched, spec: DownloadSpec, workspace: Path, *, max_seconds: float, leash: Leash
) -> list[Source]:
    timelines = fetched.timelines or [(Piece(path),) for path in fetched.sources]
    is_clip = spec.variant.clip is not None
    sections = _probed_sections(timelines, spec, workspace, leash)
    has_sound = any(it.source.sound for section in sections.values() for it in section)
    if fetched.has_other_sound and not has_sound and spec.variant.form is not Form.GIF:
        raise SoundMissing

    ordered = [sections[number] for number in sorted(sections)]
    if sum(map(len, ordered)) == len(timelines):  # A clip may meet only one stream's splice.
        ordered = [[it for section in sections.values() for it in section]]
    first, *later = all_placed = [placed(section) for section in ordered]
    if not later:
        return first
    # A site may splice its picture and leave the sound in one piece, or the other way round.
    whole = {timeline[0].path for timeline in timelines if len(timeline) == 1}
    splice_seconds = min(it.start_seconds for it in later[0]) + _OVERHANG_SECONDS
    unspliced = [it for it in first if it.path in whole and it.end_seconds > splice_seconds]
    first = [it for it in first if it not in unspliced]
    parts = (
        shown_part(section[0].piece, lead, is_excerpt=is_clip)
        for section, (lead, *_) in zip(ordered, all_placed, strict=True)
    )
    plans = [
        plan_for(section, Variant(clip=part), max_duration_seconds=inf)
        for section, part in zip([first, *later], parts, strict=True)
        if any(it.picture or it.sound for it in section)
    ]
    if unspliced:
        plans = keeping_gaps(plans, unspliced[0])
    sources = [*(_spliced(plans, spec, workspace, max_seconds, leash) or first), *unspliced]
    for cut_path in {*workspace.iterdir()} - {it.path for it in sources}:
        cut_path.unlink()
    return sources


def _probed_sections(
    timelines: Sequence[Timeline], spec: DownloadSpec, workspace: Path, leash: Leash
) -> dict[tuple[int, int], list[ProbedPiece]]:
    """By the manifest's section, and then by any splice that a piece holds unannounced."""
    pieces = [(piece, len(timeline) > 1) for timeline in timelines for piece in timeline]
    is_clip = spec.variant.clip is not None
    is_over = sum(piece.path.stat().st_size for piece, _ in pieces) > spec.max_file_bytes

    def look_into(piece: Piece, has_neighbours: bool, leash: Leash) -> Source:
        source = probe(
            piece.path,
            leash=leash,
            reads_through=is_clip or is_over,
            is_excerpt=is_clip or has_neighbours or piece.least_seconds > 0,
            has_companion=len(timelines) > 1,
            has_neighbours=has_neighbours,
        )
        check_length(piece, source)
        return source

    sources = leash.side_by_side([partial(look_into, *it) for it in pieces])
    sections: dict[tuple[int, int], list[ProbedPiece]] = defaultdict(list)
    for (piece, _), source in zip(pieces, sources, strict=True):
        if not source.splice_positions or spec.variant.form is Form.FILE:
            sections[piece.section, 0].append(ProbedPiece(piece, source))
            continue
        start_seconds = piece.start_seconds
        for number, path in enumerate(cut_at_splices(source, workspace)):
            cut = Piece(path, start_seconds=start_seconds)
            probed = ProbedPiece(cut, look_into(cut, True, leash))
            sections[piece.section, number].append(probed)
            start_seconds += probed.source.duration_seconds
    return sections


def _spliced(
    plans: Sequence[Plan], spec: DownloadSpec, workspace: Path, max_seconds: float, leash: Leash
) -> list[Source]:
    """It is empty if no section has what was asked for. The plan for the first then says why."""
    if not spec.variant.clip and int(sum(it.seconds for it in plans)) > max_seconds:
        raise VideoUnavailable(Reason.TOO_LONG)
    if any(map(is_stretched, plans)):
        raise VideoUnavailable(Reason.TOO_COMPLEX)
    has_picture = spec.variant.form is not Form.AUDIO
    if not any(it.sound or (it.picture and has_picture) for it in plans):
        return []
    return [splice(plans, workspace / "spliced", has_picture=has_picture, leash=leash)]
