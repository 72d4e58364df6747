// SPDX-License-Identifier: GPL-2.0-only
// The flame graph: a tree as rows of boxes, with its root at the top.

const BOX_HEIGHT = 22;
const NARROWEST_BOX = 4;
const MAX_BOXES = 2500;

/*
 * The boxes that show a node at full width, row by row. Siblings whose share is below the least
 * become one box. It returns null if that takes more than MAX_BOXES.
 */
function layOut(top, least) {
  const boxes = lineage(top).map(node => ({ node, left: 0, width: 1, isAbove: node !== top }));

  for (let i = boxes.length - 1; i < boxes.length; i++) {
    const children = boxes[i].isRest ? [] : childrenOf(boxes[i].node);
    const rest = children.filter(node => node.value / top.value < least);
    let { left } = boxes[i];

    for (const node of children.slice(0, children.length - rest.length)) {
      boxes.push({ node, left, width: node.value / top.value });
      left += node.value / top.value;
    }
    if (rest.length) {
      const name = `(${counted(rest.length, "narrow frame")})`;
      const node = makeNode({ name, origin: "rest" }, boxes[i].node);

      rest.forEach(each => each.stacks.forEach(stack => addToNode(node, stack)));
      boxes.push({ node, left, width: node.value / top.value, isRest: true });
    }
    if (boxes.length > MAX_BOXES && least <= 1) return null;
  }
  return boxes;
}

class Flame {
  // The owner has amountOf(value), describe(node), isFound(step) and zoom(node).
  constructor(owner) {
    this.owner = owner;
    this.boxes = [];
    this.status = html("p", { id: "flame-status", class: "note" });
    this.graph = html("div", {
      id: "flame",
      role: "tree",
      tabindex: 0,
      "aria-label": "Flame graph",
      onclick: event => this.open(this.boxAt(event)),
      onpointermove: event => this.hover(event),
      onpointerleave: hideTooltip,
    });
    onWidth(this.graph, () => this.top && this.draw(this.top));
    onKeys(this.graph, {
      ArrowUp: () => this.moveTo(box => box.node === this.current.node.parent),
      ArrowDown: () => this.moveTo(box => box.node.parent === this.current.node),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      Enter: () => this.open(this.current),
      Backspace: () => owner.zoom(this.top.parent ?? this.top),
      Escape: () => owner.zoom(lineage(this.top)[0]),
    });
  }

  draw(top) {
    const pixels = this.graph.clientWidth;

    this.top = top;
    this.boxes = null;
    for (let least = NARROWEST_BOX / Math.max(pixels, NARROWEST_BOX); !this.boxes; least *= 2)
      this.boxes = layOut(top, least);
    show(
      this.graph,
      this.boxes.map((box, i) => this.makeBox(box, i, box.width * pixels)),
    );
    this.graph.style.height = `${(this.boxes.at(-1).node.depth + 1) * BOX_HEIGHT}px`;
    this.select(this.boxes[top.depth]);
    hideTooltip();
  }

  makeBox(box, index, pixels) {
    const { node } = box,
      { owner } = this;
    const classes = [
      "box",
      node.step.origin ?? "plumbing",
      box.isAbove && "above",
      (box.isRest ? node.marked : owner.isFound(node.step)) && "found",
      owner.isMarking && !node.marked && "dim",
    ];

    box.element = html(
      "div",
      {
        id: `box-${index}`,
        class: classes.filter(Boolean).join(" "),
        role: "treeitem",
        "aria-level": node.depth + 1,
        "data-index": index,
        "aria-label": `${node.step.name} ${owner.amountOf(node.value).textContent}`,
        style: {
          left: percentStyle(box.left),
          width: percentStyle(box.width),
          top: `${node.depth * BOX_HEIGHT}px`,
        },
      },
      pixels > 28 && html("span", {}, node.step.name),
      pixels > 110 && owner.amountOf(node.value),
    );
    return box.element;
  }

  boxAt(event) {
    return this.boxes[event.target.closest(".box")?.dataset.index];
  }

  hover(event) {
    const box = this.boxAt(event);

    if (box) showTooltip(event.clientX, event.clientY, this.owner.describe(box.node));
    else hideTooltip();
  }

  open(box) {
    if (box) this.owner.zoom(box.isRest ? box.node.parent : box.node);
  }

  select(box) {
    this.current?.element.classList.remove("current");
    this.current = box;
    box.element.classList.add("current");
    this.graph.setAttribute("aria-activedescendant", box.element.id);
    show(this.status, this.owner.describe(box.node));
  }

  moveTo(isWanted) {
    this.select(this.boxes.find(isWanted) ?? this.current);
    this.current.element.scrollIntoView({ block: "nearest" });
  }

  moveAlong(step) {
    const next = this.boxes[this.boxes.indexOf(this.current) + step];

    this.moveTo(box => box === next && box.node.depth === this.current.node.depth);
  }
}
