import pytest

from tests.support.albums import caption, shown
from tests.support.chats import ask, ask_in_group, only_text, played, seen, titles, uploads, videos
from tests.support.stand_ins import films
from tests.support.stand_ins.reddit import JSON, Reddit
from tests.support.stand_ins.web import html
from tests.support.stand_ins.youtube import YouTube

VIDEO = [("video", "h264+aac", 2)]

ANN = "u/ann\n"


@pytest.fixture
def reddit(web):
    return Reddit(web)


def test_every_spelling_plays_although_the_posts_page_is_refused(bot, reddit):
    post = reddit.video("Goal")
    links = [
        post.share_url,
        post.data["url"],
        f"redd.it/{post.id}",
        post.share_url.replace("reddit.com", "rxddit.com"),
    ]
    chats = [ask(bot, link) for link in links]

    assert played(chats[0]) == VIDEO
    assert [titles(chat) for chat in chats] == [[f"{ANN}Goal"]] * len(links)


@pytest.mark.parametrize("is_file", [True, False])
def test_a_gif_loops(bot, reddit, is_file):
    chat = ask(bot, reddit.gif("Wave") if is_file else reddit.video("Wave", is_gif=True))

    assert played(chat) == [("animation", "h264", 2)]
    assert chat.bot_messages()[0].text == f"{ANN}Wave"


def test_a_removed_gallery_ends_at_its_first_repeat(bot, web, reddit):
    assert "not a video" in only_text(ask(bot, reddit.gallery()))
    assert len(web.asked(JSON)) == 1


@pytest.mark.parametrize("command", ["/video", "/audio"])
def test_a_link_post_lends_its_video_neither_title_nor_rating(bot, web, reddit, command):
    video = YouTube(web).video("Cats")
    post = reddit.link("Rude title", video.share_url, over_18=True)
    first = ask(bot, f"{command} {post.url}")
    group = ask_in_group(bot, f"{command} {video.url}")

    (arrived,) = group.bot_messages()
    assert arrived.text == "Cats"
    assert "Rude" not in str(arrived.payload)
    assert first.bot_messages()[0].text == (f"{ANN}Rude title" if command == "/video" else "Cats")
    assert len(uploads(first, group)) == 1
    assert "adult content" in only_text(ask_in_group(bot, f"{command} {post.url}"))


def test_a_crosspost_has_its_originals_rating_and_lends_it_no_words(bot, reddit):
    original = reddit.video("Goal", over_18=True)
    crosspost = reddit.crosspost("Rude title", original)
    first, second = ask(bot, crosspost), ask(bot, original)

    assert titles(first) + titles(second) == [f"{ANN}Rude title", f"{ANN}Goal"]
    assert videos(second)[0].payload["video"]["file_name"] == "Goal.mp4"
    assert "adult content" in only_text(ask_in_group(bot, crosspost))


def test_a_block_counts_for_the_site_that_refused(bot, web, reddit, measured):
    video = YouTube(web).video().refuse("LOGIN_REQUIRED", "Sign in to confirm you're not a bot")
    ask(bot, reddit.link("Look", video.url))

    assert [measured("SiteBlocked", site=it) for it in ("youtube.com", "reddit.com")] == [[1], []]


def test_a_private_post_keeps_its_title_and_its_link_from_strangers(bot, web, reddit, log_in):
    public = reddit.link("Secret", YouTube(web).video().url, is_private=True)
    article = web.at("https://news.example/secret", lambda _: html("Words"))
    log_in("reddit.com", "reddit_session", "member")

    assert "only this bot's operator" in only_text(ask(bot, public))
    report = ask(bot, f"/verbose {reddit.link('Secret', article, is_private=True).url}")
    assert "failed: not_video" in str(seen(report))
    assert "secret" not in str(seen(report)).lower()


def test_a_link_to_another_posts_upload_does_not_name_its_file(bot, reddit):
    original = reddit.video("Goal")
    media = {"secure_media": original.data["secure_media"], "media_metadata": {"a": {"e": "Image"}}}
    ask(bot, reddit.link("Rude title", original.data["url"], **media))

    assert videos(ask(bot, original))[0].payload["video"]["file_name"] == "Goal.mp4"


def test_a_gallery_arrives_in_its_order_without_the_item_that_failed(bot, reddit):
    failed = {"id": "lost", "status": "failed"}
    post = reddit.gallery(reddit.photo(110), failed, reddit.photo(100), reddit.animation())
    first, second = ask(bot, post.data["url"]), ask(bot, post)

    assert shown(first) == shown(second) == [110, 100, "animation 2"]
    assert caption(first).startswith(f"{ANN}Pictures")


def test_a_gallery_whose_original_is_gone_gives_the_signed_preview(bot, web, reddit):
    post = reddit.gallery(reddit.photo())
    web.on(r"i\.redd\.it/.*", lambda _: html("Gone", 404))

    assert shown(ask(bot, post)) == [films.SMALL_COPY]


def test_a_group_gets_an_image_post_but_not_its_pictures_own_address(bot, reddit):
    post = reddit.image("Cats & dogs", width=120, selftext="Both\nasleep")
    group = ask_in_group(bot, post)

    assert (shown(group), caption(group)) == ([120], f"{ANN}Cats & dogs\n\nBoth\nasleep")
    assert "photo" not in [kind for kind, _ in seen(ask_in_group(bot, post.data["url"]))]


def test_a_crossposted_gallery_has_its_originals_rating_and_its_own_words(bot, reddit):
    original = reddit.gallery(reddit.photo(100), reddit.photo(110), over_18=True)
    crosspost = reddit.crosspost("Seen elsewhere", original)
    chat = ask(bot, crosspost)

    assert (shown(chat), caption(chat)) == ([100, 110], f"{ANN}Seen elsewhere")
    assert "adult content" in only_text(ask_in_group(bot, crosspost))


def test_a_text_posts_pictures_come_in_the_order_of_its_text(bot, reddit):
    one, two = reddit.photo(100), reddit.photo(110)
    emoji = reddit.photo(120) | {"id": "emote|t5_2|1"}
    chat = ask(
        bot, reddit.text(f"Before\n\n{one['s']['u']}\n\nAfter\n\n{two['s']['u']}", one, two, emoji)
    )

    assert (shown(chat), caption(chat)) == ([100, 110], f"{ANN}Story\n\nBefore\n\nAfter")


def test_an_articles_preview_is_no_photo(bot, web, reddit):
    article = web.at("https://news.example/a", lambda _: html("Words"))

    assert "not a video" in only_text(ask(bot, reddit.link("News", article, **reddit.preview())))
