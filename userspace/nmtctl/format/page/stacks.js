// SPDX-License-Identifier: GPL-2.0-only
// Stacks as text. A site's frames are innermost first.

// Turns the positions that html_stacks.c wrote into frames.
function linkFrames(sites, frames) {
  for (const site of sites) site.frames = site.frames.map(position => frames[position]);
}

function basename(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

function framePlace(frame) {
  if (frame.file) return frame.line === null ? frame.file : `${frame.file}:${frame.line}`;
  return frame.object ? basename(frame.object) : "";
}

// A row's text, with its arrows in the background.
function chain(text) {
  return html(
    "span",
    { class: "chain" },
    text.split(/( ← (?:… ← |…$)?)/).map((piece, i) => (i % 2 ? html("i", {}, piece) : piece)),
  );
}

function wholeStack(site) {
  return html(
    "ol",
    { class: "stack" },
    site.frames.map(frame =>
      html(
        "li",
        { class: frame.origin ?? "plumbing" },
        html("b", {}, frame.full ?? frame.name),
        " ",
        html("span", {}, framePlace(frame), frame.kind === "inlined" && " (inlined)"),
      ),
    ),
    site.origin && html("li", {}, `(${site.origin})`),
    site.cut && html("li", {}, `[cut: ${site.cut}]`),
  );
}

// The whole stacks of some sites, the heaviest first.
function wholeStacks(sites) {
  const list = html("div");
  const title = site =>
    [site.id !== undefined && `Site ${site.id}`, site.owner, site.contents]
      .filter(Boolean)
      .join(" · ");

  return [
    list,
    paged(list, sites, 1, site => html("div", {}, note(title(site)), wholeStack(site))),
  ];
}
