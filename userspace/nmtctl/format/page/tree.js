// SPDX-License-Identifier: GPL-2.0-only
// From weighed sites to the tree that a flame graph draws. Nothing here touches the document.

// The steps of a site's path, innermost first. A step has a name, and an origin that colours it.
function pathOf({ site, lead }, everyFrame) {
  const telling = everyFrame ? [] : site.frames.filter(frame => frame.telling);
  const path = telling.length ? telling : [...site.frames];
  const remark = text => ({ name: `(${text})`, origin: "remark" });

  if (lead) path.unshift(remark(lead));
  if (site.origin || site.cut) path.push(remark(site.origin ?? "cut"));
  return path;
}

/*
 * Merges the entries, each a site with a value, whose paths read alike, so that one site's loss is
 * set against its twin's gain. It returns those whose sum has the sign wanted, the largest first.
 */
function mergeAlike(entries, sign, everyFrame) {
  const stacks = new Map();

  for (const entry of entries) {
    const path = pathOf(entry, everyFrame);
    const key = path.map(step => step.name).join("\n");

    if (!stacks.has(key)) stacks.set(key, { path, value: 0, entries: [] });
    stacks.get(key).value += sign * entry.value;
    stacks.get(key).entries.push(entry);
  }
  return [...stacks.values()].filter(stack => stack.value > 0).sort((a, b) => b.value - a.value);
}

function makeNode(step, parent) {
  return { step, parent, depth: parent ? parent.depth + 1 : 0, value: 0, marked: 0, stacks: [] };
}

function addToNode(node, stack) {
  node.value += stack.value;
  node.marked += stack.isMarked ? stack.value : 0;
  node.stacks.push(stack);
}

function makeTree(stacks, name, innermostFirst) {
  const root = { ...makeNode({ name, origin: "root" }, null), innermostFirst };

  stacks.forEach(stack => addToNode(root, stack));
  return root;
}

// A node's children, the largest first. They are made when they are first wanted.
function childrenOf(node) {
  if (node.children) return node.children;

  const byName = new Map(),
    { innermostFirst } = node;

  for (const stack of node.stacks) {
    const step = stack.path.at(innermostFirst ? node.depth : -1 - node.depth);

    if (!step) continue;
    if (!byName.has(step.name)) byName.set(step.name, { ...makeNode(step, node), innermostFirst });
    addToNode(byName.get(step.name), stack);
  }
  node.children = [...byName.values()].sort((a, b) => b.value - a.value);
  return node.children;
}

// The nodes from the root down to this one.
function lineage(node) {
  const nodes = [];

  for (; node; node = node.parent) nodes.unshift(node);
  return nodes;
}

// The node of this tree that lies where a node of another tree did, or the nearest one above it.
function counterpart(root, other) {
  let node = root;

  for (const { step } of lineage(other).slice(1)) {
    const child = childrenOf(node).find(each => each.step.name === step.name);

    if (!child) break;
    node = child;
  }
  return node;
}
