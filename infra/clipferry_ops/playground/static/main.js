// Wires the page's parts together.

import { addCalls, showQueues } from "./activity.js";
import { call, post, watchActivity, watchChat } from "./api.js";
import { Composer } from "./composer.js";
import { byId, element } from "./dom.js";
import { showHome, switchHome } from "./home.js";
import { MessageList } from "./messages.js";
import { rememberPlace, restorePlace } from "./place.js";
import { orToast, toast } from "./toast.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

const { runId, bot, groupId, guestChatId, storageId, users, samples } = await call("setup");
const chats = {
  private: { title: "clipferry", idle: `@${bot}` },
  group: { id: groupId, title: "Group", idle: `${users.length} members and the bot` },
  guest: { id: guestChatId, title: "Friends", idle: `${users.length} members, without the bot` },
};
const chatChoice = byId("place").elements.chat;
const composer = new Composer(bot, actor, start);
let watching = new AbortController();

function actor() {
  const user = Number(byId("user").value);
  return { user, chat: chats[chatChoice.value].id ?? user };
}

// As Telegram does for a link that starts the bot, it opens the private chat and sends /start.
function start(parameter) {
  chatChoice.value = "private";
  openChat();
  composer.send(`/start ${parameter}`);
}

// Posts a link where the bot cannot see it, and prepares the reply that calls the bot in.
async function inviteGuest() {
  chatChoice.value = "guest";
  openChat();
  const sent = await composer.send(samples[0].url);
  if (!sent) return;
  const { first_name: author } = users.find(({ id }) => id === actor().user);
  composer.replyTo({ id: sent.id, author, summary: samples[0].url });
  composer.type(`@${bot}`);
}

const actions = {
  reply: (message) => composer.replyTo(message),
  offerReply: (message) => composer.offerReply(message),
  edit: (message) => composer.edit(message),
  remove: ({ id }) => orToast(post("delete", { ...actor(), message: id })),
  async press({ id }, data) {
    const answer = await orToast(post("press", { ...actor(), message: id, data }));
    if (answer?.toast) toast(answer.toast);
  },
  start,
};

async function openChat() {
  watching.abort();
  watching = new AbortController();
  composer.reset();
  rememberPlace();
  const { chat, user } = actor();
  const isGroup = chat !== user;
  const list = new MessageList(byId("messages"), { userId: user, isGroup, bot, actions });
  const { title, idle } = chats[chatChoice.value];
  byId("title").textContent = title;
  for await (const view of watchChat(chat, watching.signal)) {
    const doing = view?.action && `${view.action.replace("upload_", "sending ")}…`;
    byId("status").textContent = view ? (doing ?? idle) : "connecting…";
    if (view) list.show(view.messages);
  }
}

// Where the panes do not fit side by side, they are tabs.
function showChatPane() {
  byId("tab-chat").checked = true;
}

function sampleButton(label, hint, act) {
  const onclick = () => {
    showChatPane();
    act();
  };
  return element("button", { onclick }, element("strong", {}, label), element("span", {}, hint));
}

function userOption({ id, first_name: name, language_code: language }) {
  const label = language === "en" ? name : `${name} (${LANGUAGES.of(language)})`;
  return element("option", { value: id }, label);
}

byId("user").append(...users.map(userOption));
byId("samples").append(
  ...samples.map(({ label, hint, url, message }) =>
    sampleButton(label, hint, () =>
      composer.send(message.replace("{url}", url).replace("{take}", Date.now().toString(36))),
    ),
  ),
  sampleButton("Inline", `@${bot} and a link`, () => composer.askInline(samples[0].url)),
  sampleButton("Guest mode", `Reply @${bot} where the bot is no member`, inviteGuest),
);

byId("place").onchange = openChat;
byId("limits").onchange = ({ target }) => orToast(post("limits", { enabled: target.checked }));
byId("home").onchange = ({ target }) => switchHome(target.checked);
byId("messages").onclick = ({ target }) => {
  const command = target.closest(".command");
  if (command) composer.send(command.value);
};
byId("burst").onclick = async () => {
  const burst = await orToast(post("burst"));
  if (burst) toast(`${users.length} users sent ${burst.links} links, in private and in the group.`);
};

restorePlace();
openChat();

const chatNames = new Map(users.map(({ id, first_name: name }) => [id, name]));
chatNames.set(groupId, "Group").set(storageId, "Storage");
for await (const { calls, queues, floodLimits, home } of watchActivity(runId)) {
  addCalls(calls, chatNames);
  showQueues(queues);
  showHome(home);
  byId("limits").checked = floodLimits;
}
// The demo has restarted, with other chats, other calls, and its sample site on another port.
location.reload();
