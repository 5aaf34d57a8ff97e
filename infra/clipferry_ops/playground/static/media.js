// Draws a message's file.

import { element } from "./dom.js";

export function renderFile(file, isSpoiler) {
  const { kind, url, name, sizeBytes } = file;
  const size = sizeBytes < 1e6 ? `${Math.ceil(sizeBytes / 1e3)} kB` : `${(sizeBytes / 1e6).toFixed(1)} MB`;
  const label = element("a", { href: url, className: "document" }, name, element("span", {}, size));
  if (kind === "document") return [label];
  if (kind === "audio") return [label, element("audio", { src: url, controls: true })];
  const video = renderVideo(file, isSpoiler);
  return isSpoiler ? [video, cover(video)] : [video];
}

function renderVideo({ kind, url, thumbnailUrl, width, height }, isSpoiler) {
  // As in Telegram, a video starts by itself without sound, and an animation loops with no bar.
  const video = element("video", {
    src: url,
    autoplay: !isSpoiler,
    inert: isSpoiler,
    muted: true,
    playsInline: true,
    controls: kind === "video",
    loop: kind === "animation",
  });
  if (thumbnailUrl) video.poster = thumbnailUrl;
  video.style.aspectRatio = `${width} / ${height}`;
  return video;
}

function cover(video) {
  const onclick = ({ currentTarget }) => {
    currentTarget.remove();
    video.inert = false;
    video.focus();
    video.play();
  };
  return element("button", { className: "cover", onclick }, "Show spoiler");
}
