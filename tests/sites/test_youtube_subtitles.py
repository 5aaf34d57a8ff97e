"""YouTube's captions, through its real extractor."""

from datetime import UTC, datetime, timedelta

import pytest
from werkzeug import Response

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.specs import Form
from tests.support.sessions import fetch, resolve
from tests.support.stand_ins.youtube import YouTube


class CaptionedYouTube(YouTube):
    """Each video is spoken in English, has written German subtitles, and can be translated."""

    def __init__(self, web):
        super().__init__(web)
        web.on(r"www\.youtube\.com/api/timedtext", lambda it: Response(it.query_string))

    def _answer(self, video_id):
        tracks = [
            {"vssId": ".de", "baseUrl": "/api/timedtext?lang=de", "isTranslatable": True},
            {"vssId": "a.en", "baseUrl": "/api/timedtext?lang=en", "kind": "asr"},
        ]
        languages = [
            {"languageCode": it, "languageName": {"simpleText": it}} for it in ("en", "ja")
        ]
        captions = {"captionTracks": tracks, "translationLanguages": languages}
        return super()._answer(video_id) | {
            "captions": {"playerCaptionsTracklistRenderer": captions}
        }


def test_written_and_spoken_captions_are_offered_but_no_translation(web, extractor, tmp_path):
    video = CaptionedYouTube(web).video()
    deadline = datetime.now(UTC) + timedelta(minutes=1)

    with extractor.session(video.url, rules=(), folder=tmp_path, deadline=deadline) as opened:
        assert resolve(opened).items[0].has_subtitles
        with pytest.raises(VideoUnavailable, match=Reason.NO_SUBTITLES) as raised:
            resolve(opened, form=Form.SUBTITLES, language="ja")
        resolve(opened, form=Form.SUBTITLES, language="en")
        asked = fetch(opened).sources[0].read_text()

    assert [it.value for it in raised.value.alternatives] == ["de", "en"]
    assert asked == "lang=en&fmt=srt"
    assert not any(file.requests for file in video.files)
