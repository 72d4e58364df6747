// SPDX-License-Identifier: GPL-2.0-only
// Making elements and controls. A string that is given as a child always becomes text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== null && value !== undefined && value !== false)
      node.setAttribute(name, value === true ? "" : value);
  }
  return show(node, children);
}

// Replaces a node's children. They may be nested in arrays, and false and null are left out.
function show(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function section(id, title, ...children) {
  return html("section", { id }, html("h2", {}, title), children);
}

function note(...children) {
  return html("p", { class: "note" }, children);
}

function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

// A row of radio buttons. Each of the options is [value, label].
function choice(name, title, options, chosen, choose) {
  return html(
    "div",
    { class: "choice", role: "radiogroup", "aria-label": title },
    options.map(([value, label]) =>
      html(
        "label",
        {},
        html("input", {
          type: "radio",
          name,
          value,
          checked: value === chosen,
          onchange: () => choose(value),
        }),
        html("span", {}, label),
      ),
    ),
  );
}

function checkbox(id, label, set) {
  return html(
    "label",
    { class: "check" },
    html("input", { type: "checkbox", id, onchange: event => set(event.target.checked) }),
    label,
  );
}

// A row that opens. What is inside is made when it is first opened.
function disclosure(attributes, summary, makeBody) {
  const details = html("details", attributes, html("summary", {}, summary));

  details.addEventListener(
    "toggle",
    () => details.append(html("div", { class: "inside" }, makeBody())),
    { once: true },
  );
  return details;
}

// Puts the first items into the container, and returns a button for the rest if there are more.
function paged(container, items, first, makeItem) {
  const PAGE = 100;
  const more = button("", () => add(PAGE), { class: "more" });
  let shown = 0;

  function add(count) {
    container.append(
      ...items.slice(shown, shown + count).map((item, i) => makeItem(item, shown + i)),
    );
    shown = Math.min(shown + count, items.length);
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en-US")} left)`;
    more.hidden = shown === items.length;
  }

  add(first);
  return more;
}

function percentStyle(share) {
  return `${100 * Math.min(Math.max(share || 0, 0), 1)}%`;
}

// Calls back whenever the node's width has changed, which includes when it is first laid out.
function onWidth(node, callback) {
  let width = 0;

  new ResizeObserver(() => {
    if (node.clientWidth !== width) {
      width = node.clientWidth;
      callback();
    }
  }).observe(node);
}

// Runs the action that the table has for a key. The browser keeps its own shortcuts.
function onKeys(node, actions) {
  node.addEventListener("keydown", event => {
    if (event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    actions[event.key](event);
  });
}

const tooltip = html("div", { id: "tooltip", hidden: true });

function showTooltip(x, y, ...children) {
  const GAP = 14;

  show(tooltip, children).hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const { clientWidth, clientHeight } = document.documentElement;

  tooltip.style.left = `${Math.max(x + GAP + width > clientWidth ? x - GAP - width : x + GAP, 0)}px`;
  tooltip.style.top = `${Math.max(y + GAP + height > clientHeight ? y - GAP - height : y + GAP, 0)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}
