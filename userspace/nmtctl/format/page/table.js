// SPDX-License-Identifier: GPL-2.0-only
// Tables that sort by any column, and the tiles that hold a report's main figures.

const TABLE_ROWS = 12;

// A column has a title, the key(row) that sorts it, and a cell(row) if that is more than the key.
function textColumn(title, key, cell = key) {
  return { title, key: row => key(row) ?? "", cell, isText: true };
}

// change(row) is given in a diff, and then it sorts the column.
function amountColumn(title, value, change, form = {}) {
  return {
    title,
    key: row => (change ?? value)(row) ?? -Infinity,
    cell: row => [
      amount(value(row) ?? null, form),
      change &&
        html(
          "span",
          { class: "change" },
          Boolean(change(row)) && amount(change(row), { ...form, signed: true }),
        ),
    ],
  };
}

function table(columns, rows, lastRow) {
  const body = html("tbody"),
    rest = html("div");
  const kind = column => (column.isText ? "name" : "number");
  const line = row =>
    html(
      "tr",
      {},
      columns.map(column => html("td", { class: kind(column) }, column.cell(row))),
    );
  const heads = columns.map(column =>
    html(
      "th",
      { scope: "col", class: kind(column) },
      button(column.title, event => sort(column, event.target.parentNode)),
    ),
  );

  function list(sorted) {
    show(rest, paged(show(body), sorted, TABLE_ROWS, line));
  }

  function sort(column, head) {
    const old = head.getAttribute("aria-sort");
    const sign = (old ? old === "descending" : column.isText) ? 1 : -1;

    heads.forEach(each => each.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    list(
      [...rows].sort(
        (a, b) => sign * ((column.key(a) > column.key(b)) - (column.key(a) < column.key(b))),
      ),
    );
  }

  list(rows);
  return html(
    "div",
    { class: "table" },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, heads)),
      body,
      lastRow && html("tfoot", {}, line(lastRow)),
    ),
    rest,
  );
}

function tile(label, value, change, ...remarks) {
  return html(
    "div",
    { class: "tile" },
    html("dt", {}, label),
    html("dd", {}, amount(value), Boolean(change) && amount(change, { signed: true }), remarks),
  );
}

// How much of a limit is in use, or nothing if there is no limit.
function gauge(used, limit, form = {}) {
  return (
    Boolean(limit) &&
    used !== null &&
    html(
      "span",
      { class: "gauge" },
      html("span", { class: "bar" }, html("i", { style: { width: percentStyle(used / limit) } })),
      `${percentText(used, limit)} of `,
      amount(limit, form),
    )
  );
}

function tiles(...children) {
  return html("dl", { id: "tiles" }, children);
}
