"""The filters that make any picture 8-bit, limited-range, progressive 4:2:0, and a sound whole."""

from clipferry.domain.media.plans import MAX_LATE_SECONDS, Plan
from clipferry.domain.media.streams import MAX_ENCODED_FRAMES_PER_SECOND, Hdr, VideoStream

REFERENCE_WHITE_NITS = 203  # Where HDR puts a sheet of white paper (ITU-R BT.2408).
DISPLAY_GAMMA = 2.4  # ITU-R BT.1886
# Neither JPEG nor H.264 has transparency, and the colour that is stored under it is often black.
ON_WHITE = (
    "format=gbrap,split[blank][shown];[blank]format=gbrp,lutrgb=r=255:g=255:b=255[white];"
    "[white][shown]overlay=format=gbrp,format=gbrp"
)

# From the signal, 0 to 1 in register 0, to light in nits (ITU-R BT.2100). HLG is relative to the
# display: this is the reference one, with 1,000 nits and a system gamma of 1.2.
_NITS = {
    Hdr.PQ: (
        "st(0,pow(ld(0),1/78.84375));"
        "10000*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),1/0.1593017578125)"
    ),
    Hdr.HLG: (
        "1000*pow(if(lte(ld(0),0.5),ld(0)*ld(0)/3,"
        "(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12),1.2)"
    ),
}
# Light up to half of reference white is kept. Brighter light bends towards 1 and never clips.
_ROLL_OFF = "if(lte(ld(0),0.5),ld(0),1-0.25/ld(0))"
_BT2020_TO_BT709 = (  # On linear light (ITU-R BT.2407).
    "colorchannelmixer=rr=1.6605:rg=-0.5876:rb=-0.0728"
    ":gr=-0.1246:gg=1.1329:gb=-0.0083"
    ":br=-0.0182:bg=-0.1006:bb=1.1187"
)
_KEEP_SHAPE = ":force_original_aspect_ratio=decrease:force_divisible_by=2:reset_sar=1"
_TAG_AS_BT709 = "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"


def filter_options(
    picture: VideoStream, size: tuple[int, int], *, fill_rate: float | None
) -> list[str]:
    """The size is as displayed: ffmpeg has applied any rotation before these filters run.

    With a fill rate, frames are repeated through the pauses, that many in a second.
    """
    resize = f"scale={size[0]}:{size[1]}"
    resize += _KEEP_SHAPE if picture.changes_size else ""
    to_bt709 = ["scale=out_color_matrix=bt709:out_range=tv", "format=yuv420p", _TAG_AS_BT709]
    chain = ["bwdif=mode=send_frame"] if picture.is_interlaced else []
    # ffmpeg 5.1 does not pass the frames' own tags to the encoder.
    tags = ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"]
    if picture.hdr:
        chain += [f"{resize}:in_color_matrix=bt2020", *tone_map(picture.hdr), *to_bt709]
    elif picture.pixel_format.startswith("yuv"):
        # The matrix stays: where a file names none, a player guesses better than ffmpeg does.
        chain += [f"{resize}:out_range=tv", "format=yuv420p", "setparams=range=tv"]
        tags = []
    else:
        chain += [resize, ON_WHITE, *to_bt709]
    chain += [f"pad={size[0]}:{size[1]}:-1:-1"] if picture.changes_size else []
    if picture.frames_per_second > MAX_ENCODED_FRAMES_PER_SECOND + 1:
        fill_rate = MAX_ENCODED_FRAMES_PER_SECOND
    chain += [f"fps={fill_rate}"] if fill_rate else []
    return ["-vf", ",".join([*chain, "setsar=1"]), *tags]


def timing_filters(plan: Plan) -> list[str]:
    if plan.sound and plan.sound.stream.has_false_times:
        return ["asetpts=STARTPTS+N/SR/TB"]
    if not (plan.fills_sound and plan.sound):
        return []
    # Only if it is needed: when the sample rate changes, the filter starts anew and pads once more.
    is_late = plan.sound.start_seconds - plan.start_seconds > MAX_LATE_SECONDS
    return ["aresample=async=1:min_hard_comp=0.02" + (":first_pts=0" if is_late else "")]


def tone_map(hdr: Hdr) -> list[str]:
    """With lookup tables, which every build has. The usual recipe needs zscale; ours lacks it."""
    light = f"st(0,val/maxval);st(0,({_NITS[hdr]})/{REFERENCE_WHITE_NITS});maxval*{_ROLL_OFF}"
    return [
        "format=gbrp16le",
        _lookup(light),
        _BT2020_TO_BT709,
        _lookup(f"maxval*pow(val/maxval,1/{DISPLAY_GAMMA})"),
        "sidedata=mode=delete",  # Or the encoder would pass on HDR's mastering data.
    ]


def _lookup(expression: str) -> str:
    return "lutrgb=" + ":".join(f"{channel}='{expression}'" for channel in "rgb")
