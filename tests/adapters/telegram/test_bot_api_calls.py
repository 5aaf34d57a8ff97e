"""Holds our calls to the Bot API reference. Every other test's fixture checks its calls as well."""

import re
from pathlib import Path

from clipferry.adapters import telegram as adapter
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.telegram.client import BotApi
from clipferry.adapters.telegram.webhook import TelegramWebhook
from clipferry.domain.links.sites import VIDEO_SITES
from tests.support.bot_api import problems_with_call
from tests.support.bot_api_reference import method_names
from tests.support.media import make
from tests.support.samples import image


def test_each_method_that_the_adapter_names_is_called_as_the_reference_says(
    bot, telegram, site, tmp_path, monkeypatch
):
    source = "".join(path.read_text() for path in Path(adapter.__file__).parent.glob("*.py"))
    named = set(re.findall(r'"(\w+)"', source)) & method_names()
    chat, forum = telegram.private_chat(), telegram.group(forum=True)
    token = SsmSecret("/clipferry/local/bot-token")
    gif = site.file(make(tmp_path / "loop.gif", "", sound=None), "loop.gif")

    forum.send(f"/help@{telegram.bot.username}", topic_id=forum.add_topic())
    for link in (site.video("Cats").fail(503, times=1), gif):
        chat.send(link.url)
        bot.run()
        forum.send(link.url)
    for command in ("/audio", "/file"):
        forum.send(f"{command} {site.video('Cats').url}")
    forum.send(site.post("Album", site.video("One"), site.video("Two")).url)
    bot.run()
    forum.send("/settings")
    bot.run()
    forum.hide_members()
    forum.press(forum.bot_messages()[-1], "Captions: on")
    forum.inline_query(gif.url)
    monkeypatch.setitem(VIDEO_SITES, "127.0.0.1", ())
    forum.send(site.video("Reacted").url)
    bot.run()
    chat.send(image(site).url)
    bot.run("updates", "outbound")
    bot.skip(minutes=2)
    telegram.set_guest_mode(True)
    telegram.guest_chat().send(f"@{telegram.bot.username}")
    bot.run()
    bot.configure(AdminIds=chat.id)
    chat.send("/broadcast", reply_to=chat.send("News"))
    bot.run()
    chat.press(chat.bot_messages()[-1], "Send")
    bot.run()
    chat.send(site.video("Slow").url)
    bot.run("updates", "outbound")
    bot.skip(minutes=2)
    bot.run()

    TelegramWebhook(BotApi(telegram.url, token), "", token).backlog()

    bot.sender.messenger.ping()
    bot.worker.responder.is_group(forum.id)

    calls = telegram.calls()
    assert [call.method for call in calls if not call.ok] == ["getChatMember"]
    assert [problem for call in calls for problem in problems_with_call(call)] == []
    assert {call.method for call in calls} == named
