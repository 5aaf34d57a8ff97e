// Draws a message's file.

import { element } from "./dom.js";

export function renderFile(file, isSpoiler) {
  const { kind, url, name, sizeBytes } = file;
  const size = sizeBytes < 1e6 ? `${Math.ceil(sizeBytes / 1e3)} kB` : `${(sizeBytes / 1e6).toFixed(1)} MB`;
  const label = element("a", { href: url, className: "document" }, name, element("span", {}, size));
  if (kind === "document") return [label];
  if (kind === "audio") return [label, element("audio", { src: url, controls: true })];
  const shown = kind === "photo" ? renderPhoto(file) : renderVideo(file, isSpoiler);
  shown.inert = isSpoiler;
  shown.style.aspectRatio = `${file.width} / ${file.height}`;
  return isSpoiler ? [shown, cover(shown)] : [shown];
}

function renderPhoto({ url }) {
  return element("a", { href: url, target: "_blank", className: "photo" }, element("img", { src: url, alt: "Photo" }));
}

function renderVideo({ kind, url, thumbnailUrl, startSeconds }, isSpoiler) {
  // As in Telegram, a video starts by itself without sound, and an animation loops with no bar.
  const video = element("video", {
    src: startSeconds ? `${url}#t=${startSeconds}` : url,
    autoplay: !isSpoiler,
    muted: true,
    playsInline: true,
    controls: kind === "video",
    loop: kind === "animation",
  });
  if (thumbnailUrl) video.poster = thumbnailUrl;
  return video;
}

function cover(shown) {
  const onclick = ({ currentTarget }) => {
    currentTarget.remove();
    shown.inert = false;
    shown.focus();
    shown.play?.();
  };
  return element("button", { className: "cover", onclick }, "Show spoiler");
}
