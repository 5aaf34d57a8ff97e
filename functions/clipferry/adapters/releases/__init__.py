"""Newer copies of yt-dlp: where they come from, how they are tested, and how they are run.

The child code in `adapters/ytdlp/child` uses parts of yt-dlp that are private or undocumented. A
rejection's logged reason starts with the name of the check in `smoke.py` that failed. Each check
relies on these names, so look there first:

backend_check
    The modules `networking._requests`, `_urllib`, `_curlcffi`, `_websockets` and `_helper`;
    `RH_KEY`; `_request_director`; our overrides of `_create_instance` and `build_request_director`;
    and our patch of `RedirectHandler.redirect_request`.
download
    `_get_instance`, `process_video_result`, `get_suitable_downloader`, a downloader's `download`
    and `add_progress_hook`, and the helpers that we import from `utils` and `compat`.
guard, curl_guard, rules, curl_rules
    Our overrides of `urlopen` and `_get_proxies`.
resume, hls, dash, gap
    That a downloader makes its requests through the `urlopen` of the object that it is given, and
    lets an error pass through its `download`.
splice, periods, sound_group, drm
    `InfoExtractor._parse_mpd_periods`, `_merge_mpd_periods`, `_parse_m3u8_formats_and_subtitles`
    and `_request_webpage`; `HlsFD.real_download` and `_has_drm`.
cookies
    `_ies_instances`, an extractor's `_ready`, the jar's `_cookies_lock`, `DownloadError.exc_info`
    and `ExtractorError.cause`.
redirect, curl
    `get_redirect_method`.

No check covers the following, because a plain video arrives without them. If one changes:

`hls_media_playlist_data`, or a format's `hls_aes`, `format_index` or `extra_param_to_...`
    A site that needs it fails.
`_guess_encoding_from_content`, or the generic extractor's `_webpage_read_content`
    Atom feeds get no menu, and a feed that is not in UTF-8 has garbled titles.
a video's key `_has_drm`
    A locked video may be reported as unsupported, or only its unlocked sound arrives.
`dfxp2srt`'s input, or the `-orig` and `tlang` that tell YouTube's captions apart
    /subs fails for TTML, or offers machine translations.
`ExtractorError.orig_msg`, or the texts of errors
    A refusal is reported as a broken extractor.
our override of `write_debug`
    /verbose shows fewer lines.
the header `Ytdl-Request-Proxy`
    An extractor could name a proxy of its own. The guard still checks its address.
"""
