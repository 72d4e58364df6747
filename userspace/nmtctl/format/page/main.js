// SPDX-License-Identifier: GPL-2.0-only
// Reads the parts that nmtctl wrote after the template, and builds the page from them.

// Every name passes through here, and is printable from here on.
function readPart(id) {
  function clean(value) {
    if (typeof value === "string") return printable(value);
    if (Array.isArray(value)) return value.map(clean);
    if (value !== null && typeof value === "object")
      for (const key of Object.keys(value)) value[key] = clean(value[key]);
    return value;
  }

  return clean(JSON.parse(document.getElementById(id)?.textContent ?? "null"));
}

function themeChoice() {
  return choice(
    "theme",
    "Theme",
    [
      ["auto", "Auto"],
      ["light", "Light"],
      ["dark", "Dark"],
    ],
    "auto",
    theme => (document.documentElement.dataset.theme = theme),
  );
}

// Until this has succeeded, the document shows the report as text.
function main() {
  const report = readPart("report"),
    stacks = readPart("stacks");
  const makePage = { history: historyPage, cgroup: cgroupPage }[report.scope] ?? processPage;
  const { header, sections } = makePage(report, stacks, readPart("diff"));

  document
    .getElementById("plain")
    .replaceWith(
      html("header", {}, header),
      html(
        "main",
        {},
        sections,
        html(
          "section",
          {},
          html(
            "details",
            { id: "as-text" },
            html("summary", {}, "The report as text"),
            document.getElementById("text"),
          ),
        ),
      ),
      html(
        "footer",
        {},
        note("Made by nmtctl. Sizes are powers of 1024, and ~ marks an estimate."),
        themeChoice(),
      ),
      tooltip,
    );
}

main();
