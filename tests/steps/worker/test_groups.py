import pytest

from clipferry.domain.links.sites import VIDEO_SITES
from tests.support.chats import ask, member, methods, only_text, seen, titles, videos


@pytest.fixture
def group(telegram):
    return telegram.group()


@pytest.fixture
def known_site(monkeypatch):
    monkeypatch.setitem(VIDEO_SITES, "127.0.0.1", ())


def test_the_video_makes_no_second_notification(bot, group, site):
    group.send(site.video("Cats").url)
    bot.run()

    (video,) = group.bot_messages()
    assert video.is_silent
    assert [call.method for call in group.calls()] == ["sendVideo"]


def test_a_failure_gets_a_line_only_if_the_link_is_a_video(bot, group, site):
    group.send(site.page("Article", sources=()).fail(403).url)
    on_a_page = group.send(site.post("Film", site.video("Gone").cut_off()).url)
    direct = group.send(site.status(404).url)
    bot.run()

    assert {message.reply_to_id for message in group.bot_messages()} == {on_a_page.id, direct.id}
    assert all(message.buttons == {} for message in group.bot_messages())


def test_a_command_is_answered_even_if_its_link_is_no_video(bot, group, site):
    group.send(f"/audio {site.page('Article', sources=()).url}")
    bot.run()

    assert "not a video" in only_text(group)


@pytest.mark.parametrize(("status", "said"), [(None, "Cats"), (403, "refuses this bot")])
def test_on_a_known_site_a_reaction_shows_work_until_the_end(
    bot, group, site, known_site, status, said
):
    page = site.page("Cats")
    group.send((page.fail(status) if status else page).url)
    bot.run("updates")
    assert group.messages()[0].reaction == "👀"

    bot.run()
    link, answer = group.messages()
    assert link.reaction is None
    assert said in answer.text


def test_forbidden_reactions_cost_nothing(bot, group, site, known_site):
    group.deny("reaction")
    group.send(site.video("Cats").url)
    bot.run()

    assert titles(group) == ["Cats"]


def test_skip_opts_out_but_not_as_part_of_a_link(bot, group, site):
    group.send(f"{site.video('Skipped').url} #SKIP")
    group.send(f"{site.video('Cats').url}#skip")
    bot.run()

    assert titles(group) == ["Cats"]


def test_a_link_under_a_spoiler_arrives_as_one(bot, group, site):
    hidden, shown = site.video("Hidden").url, site.video("Shown").url
    for _ in range(2):  # By upload, then by file_id.
        spoiler = {"type": "spoiler", "offset": 0, "length": len(hidden)}
        group.send(f"{hidden} {shown}", entities=[spoiler])
        bot.run()

    assert [it.payload.get("has_media_spoiler") for it in videos(group)] == [True, None] * 2
    assert "spoiler" in [entity["type"] for entity in videos(group)[0].entities]


@pytest.mark.parametrize("who", ["requester", "admin", "anonymous"])
def test_the_requester_or_an_admin_can_delete_a_whole_album(bot, group, site, who):
    requester = member(bot, group)
    group.send(site.post("Cats", site.video("1"), site.video("2")).url, by=requester)
    bot.run()
    group.send("/delete", reply_to=videos(group)[1], by=member(bot, group))
    bot.run()
    assert len(videos(group)) == 2
    assert "Only the person who asked" in seen(group)[-1][1]

    by = requester if who == "requester" else group.user
    group.send("/delete", reply_to=videos(group)[1], by=by, anonymous=who == "anonymous")
    bot.run()
    assert videos(group) == []


def test_delete_leaves_other_peoples_messages_alone(bot, group):
    group.send("/delete", reply_to=group.send("hello", by=member(bot, group)))
    bot.run()

    assert methods(group) == ["sendMessage"]


def test_a_group_that_becomes_a_supergroup_keeps_its_job_and_its_access(bot, telegram, site):
    admin, group = telegram.private_chat(), telegram.group(basic=True)
    bot.configure(Access="allowlist", AdminIds=admin.id)
    admin.send(f"/allow {group.id}")
    group.send(site.video("Before").url)
    bot.run("updates")
    supergroup = group.upgrade()
    supergroup.send(site.video("After").url)
    bot.run()

    assert sorted(titles(supergroup)) == ["After", "Before"]


@pytest.mark.parametrize("command", ["", "/clip 1-2 ", "/verbose "])
def test_a_channel_post_is_answered_once_and_its_answer_never(bot, telegram, group, site, command):
    channel = telegram.channel()
    channel.send(command + site.video("Cats").url)
    bot.run()
    for post in channel.messages():
        origin = {"type": "channel", "chat": post.payload["chat"], "message_id": post.id}
        copy = {"chat": {"id": group.id, "type": "supergroup"}, "forward_origin": origin}
        telegram.push_update({"message": post.payload | copy | {"is_automatic_forward": True}})
    telegram.push_update({"channel_post": videos(channel)[0].payload})
    bot.run()

    assert (titles(channel), group.calls()) == (["Cats"], [])


def test_a_forward_of_the_bots_own_words_is_not_answered(bot, telegram, group, site):
    _, report = ask(bot, f"/verbose {site.video('Cats').url}").bot_messages()
    origin = {"type": "user", "sender_user": telegram.bot.to_json()}
    telegram.push_update(
        {"message": group.send("").payload | {"text": report.text, "forward_origin": origin}}
    )
    bot.run()

    assert "http" in report.text
    assert group.calls() == []


def test_missing_rights_are_explained_without_a_retry(bot, group, site):
    group.deny("video")
    group.send(site.video("Cats").url)
    bot.run()

    assert "not allowed to send videos" in only_text(group)
    assert bot.deferrals == []


def test_being_kicked_ends_the_job(bot, group, site):
    group.send(site.video("Cats").url)
    bot.run("updates")
    group.block_bot()
    bot.run()

    assert (methods(group), bot.deferrals) == (["sendVideo"], [])


def test_an_admin_is_known_where_members_are_hidden(bot, telegram):
    group = telegram.group()
    group.hide_members()
    is_admin = bot.worker.responder.is_admin

    assert is_admin(group.id, group.user.id)
    assert not is_admin(group.id, member(bot, group).id)


def test_a_channels_direct_message_is_answered_in_its_users_topic(bot, telegram, site):
    chat = telegram.direct_messages()
    asked = [chat.send(site.video("Cats").url), chat.send("/help", by=telegram.user())]
    bot.run()

    assert {it.reply_to_id: it.payload["direct_messages_topic"] for it in chat.bot_messages()} == {
        it.id: it.payload["direct_messages_topic"] for it in asked
    }


def test_a_reply_that_overtakes_the_record_of_its_video_waits_for_it(bot, group, site):
    requester = member(bot, group)

    def delete_at_once(effect, arguments):
        if effect == "send_media":
            group.send("/delete", reply_to=videos(group)[0], by=requester)
            bot.step("updates")

    bot.stop_clock()
    bot.after_effect = delete_at_once
    group.send(site.video("Cats").url, by=requester)
    bot.run()

    assert seen(group) == []


def test_a_reply_gives_up_on_a_record_that_never_comes(bot, group, site):
    requester = member(bot, group)
    group.send(site.video("Cats").url, by=requester)
    bot.run()
    bot.backend.empty_table()

    group.send("/delete", reply_to=videos(group)[0], by=requester)
    bot.run()

    assert "Only the person who asked" in seen(group)[-1][1]
