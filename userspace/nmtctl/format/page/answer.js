// SPDX-License-Identifier: GPL-2.0-only
// The top of every page: its title, its warnings, the answer and the findings.

const ANSWER_ROWS = 5;

function pageHeader(name, ...facts) {
  document.title = `${name} - nmt`;
  return html(
    "div",
    {},
    html("h1", {}, name),
    html("p", { id: "facts" }, facts.filter(Boolean).join(" · ")),
  );
}

function warning(...children) {
  return html("p", { class: "warning" }, children);
}

// A sentence in which a command stands between backquotes.
function withCode(text) {
  return text.split(/`([^`]*)`/).map((piece, i) => (i % 2 ? html("code", {}, piece) : piece));
}

// The findings whose weight ("first", "plain" or "footnote") is one of those wanted.
function findingList(findings, weights, ...wanted) {
  return findings.map(
    (finding, i) =>
      wanted.includes(weights[i]) &&
      html(
        "p",
        { class: `finding ${weights[i]}`, "data-code": finding.code },
        withCode(finding.text),
      ),
  );
}

/*
 * Ranked rows, each with "bytes" and "text". describe(row) may give its label, its colour, its
 * sites, and locate(), which shows them in the flame graph. The sign is 1 for growth, -1 for loss,
 * and 0 for what is held.
 */
function rankedRows(rows, sign, describe, first = ANSWER_ROWS) {
  const list = html("div", { class: "rows" }),
    most = largest(rows, row => Math.abs(row.bytes));
  const size = row => amount(row.bytes * (sign || 1), { signed: sign !== 0, isCount: row.isCount });

  function makeRow(row) {
    const { label, colour, sites, locate } = describe(row);
    const summary = [
      html("span", { class: "size" }, size(row), label && html("small", {}, label)),
      html(
        "span",
        { class: "bar" },
        html("i", { class: colour, style: { width: percentStyle(Math.abs(row.bytes) / most) } }),
      ),
      html(
        "span",
        { class: "what" },
        chain(row.text),
        (row.parts ?? [])
          .slice(0, 2)
          .map(part => html("span", { class: "part" }, size(part), " ", chain(part.text))),
      ),
    ];
    const attributes = { class: row.harmless ? "row harmless" : "row" };

    if (!sites?.length) return html("div", attributes, html("div", { class: "summary" }, summary));
    return disclosure(attributes, summary, () => [
      locate && button("Show in the flame graph", locate, { class: "locate" }),
      wholeStacks(sites),
    ]);
  }

  return [list, paged(list, rows, first, makeRow)];
}
