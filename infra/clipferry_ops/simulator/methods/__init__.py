"""The Bot API's methods. Each runs with the world locked, and returns its result or refuses."""

from collections.abc import Callable
from functools import partial

from clipferry_ops.simulator.calls import Call
from clipferry_ops.simulator.methods import bot, editing, interactions, sending
from clipferry_ops.simulator.state import World

METHODS: dict[str, Callable[[World, Call], object]] = {
    "answerCallbackQuery": interactions.answer_callback_query,
    "answerGuestQuery": interactions.answer_guest_query,
    "answerInlineQuery": interactions.answer_inline_query,
    "copyMessage": sending.copy_message,
    "deleteMessage": editing.delete_message,
    "deleteWebhook": bot.delete_webhook,
    "editMessageMedia": editing.edit_message_media,
    "editMessageReplyMarkup": editing.edit_message_reply_markup,
    "editMessageText": editing.edit_message_text,
    "getChat": interactions.get_chat,
    "getChatAdministrators": interactions.get_chat_administrators,
    "getChatMember": interactions.get_chat_member,
    "getMe": bot.get_me,
    "getMyCommands": bot.get_my_commands,
    "getMyDescription": partial(bot.get_description, "description"),
    "getMyShortDescription": partial(bot.get_description, "short_description"),
    "getUpdates": bot.get_updates,
    "getWebhookInfo": bot.get_webhook_info,
    "sendAnimation": partial(sending.send_file, "animation"),
    "sendAudio": partial(sending.send_file, "audio"),
    "sendChatAction": interactions.send_chat_action,
    "sendDocument": partial(sending.send_file, "document"),
    "sendMediaGroup": sending.send_media_group,
    "sendMessage": sending.send_message,
    "sendPhoto": partial(sending.send_file, "photo"),
    "sendVideo": partial(sending.send_file, "video"),
    "setMessageReaction": interactions.set_message_reaction,
    "setMyCommands": bot.set_my_commands,
    "setMyDescription": partial(bot.set_description, "description"),
    "setMyShortDescription": partial(bot.set_description, "short_description"),
    "setWebhook": bot.set_webhook,
}
