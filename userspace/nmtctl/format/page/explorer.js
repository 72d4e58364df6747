// SPDX-License-Identifier: GPL-2.0-only
// The flame graph with its controls, and the list of the stacks that it shows.

const LISTED_STACKS = 8;
const ORIGINS = {
  program: "the program",
  bundled: "its own libraries",
  library: "system libraries",
  plumbing: "allocator and runtime",
};

/*
 * A source says what there is to draw:
 *   name               of the root
 *   figures            the [figure, label] pairs to choose from; figure is the first choice
 *   views              the same for "grew", "shrank" and "held"
 *   entries(figure, view)   each site with its value, and a lead if the value is not what it holds
 *   caption(figure)    what the widths mean
 */
class Explorer {
  constructor() {
    Object.assign(this, {
      query: "",
      located: null,
      everyFrame: false,
      innermostFirst: false,
      onlyFound: false,
    });
    this.flame = new Flame(this);
    this.choices = html("div", { class: "controls" });
    this.caption = html("p", { id: "caption", class: "note" });
    this.found = html("output", { id: "found" });
    this.list = html("div", { id: "stack-list" });
    this.search = html("input", {
      id: "search",
      type: "search",
      placeholder: "Search frames ( / )",
      "aria-label": "Search frames",
      autocomplete: "off",
      spellcheck: "false",
      oninput: () => this.mark(this.search.value, null),
    });
    this.reset = button("Reset", () => this.clear(), { id: "reset" });
    this.element = html(
      "div",
      {},
      html(
        "div",
        { class: "controls" },
        this.choices,
        this.search,
        this.makeSwitches(),
        this.reset,
      ),
      html("div", { class: "spread" }, this.caption, this.found),
      this.flame.graph,
      html(
        "div",
        { class: "spread" },
        this.flame.status,
        html(
          "p",
          { class: "legend" },
          Object.entries(ORIGINS).map(([origin, label]) =>
            html("span", {}, html("i", { class: `swatch ${origin}` }), label),
          ),
        ),
      ),
      html(
        "p",
        { class: "note keys" },
        "Click or press Enter to zoom in. The arrow keys move, " +
          "Backspace zooms out, and Escape shows the whole.",
      ),
      this.list,
    );
    document.addEventListener("keydown", event => {
      if (event.key === "/" && event.target !== this.search) {
        event.preventDefault();
        this.search.focus();
      }
    });
  }

  makeSwitches() {
    const set = (key, redo) => value => {
      this[key] = value;
      redo.call(this);
    };

    return [
      checkbox("only-found", "Only matches", set("onlyFound", this.plant)),
      checkbox("every-frame", "Every frame", set("everyFrame", this.weigh)),
      checkbox("innermost-first", "Innermost first", set("innermostFirst", this.plant)),
    ];
  }

  // The figure and the view stay as they were, if the new source has them.
  load(source) {
    const has = (options, value) => options.some(([each]) => each === value);

    this.source = source;
    this.located = null;
    this.figure = has(source.figures, this.figure) ? this.figure : source.figure;
    this.view = has(source.views, this.view) ? this.view : source.views[0][0];
    this.showChoices();
    this.weigh();
  }

  showChoices() {
    const { figures, views } = this.source;
    const set = key => value => {
      this[key] = value;
      this.weigh();
    };

    show(
      this.choices,
      figures.length > 1 &&
        html(
          "select",
          {
            id: "figure",
            "aria-label": "Figure",
            onchange: event => set("figure")(event.target.value),
          },
          figures.map(([value, label]) =>
            html("option", { value, selected: value === this.figure }, label),
          ),
        ),
      views.length > 1 && choice("view", "What to show", views, this.view, set("view")),
    );
  }

  // Marks these sites in the whole graph, and brings it into view.
  locate(sites, figure, view) {
    Object.assign(this, { figure, view, top: null });
    this.load(this.source);
    this.search.value = "";
    this.mark("", new Set(sites));
    this.element.scrollIntoView({ block: "start" });
    this.flame.graph.focus({ preventScroll: true });
  }

  clear() {
    this.top = null;
    this.search.value = "";
    this.mark("", null);
  }

  mark(query, located) {
    this.query = query.trim().toLowerCase();
    this.located = located;
    this.plant();
  }

  get isMarking() {
    return Boolean(this.query || this.located);
  }

  get sign() {
    return this.view === "shrank" ? -1 : 1;
  }

  isFound(step) {
    step.words ??= `${step.full ?? step.name}\n${framePlace(step)}`.toLowerCase();
    return Boolean(this.query) && step.origin !== "root" && step.words.includes(this.query);
  }

  // A search also looks at the frames that are not drawn.
  isMarked({ path, entries }) {
    const isFound = step => this.isFound(step);

    if (this.located) return entries.some(({ site }) => this.located.has(site));
    return (
      this.isMarking &&
      (path.some(isFound) ||
        entries.some(
          ({ site }) =>
            site.frames.some(isFound) || site.contents?.toLowerCase().includes(this.query),
        ))
    );
  }

  weigh() {
    const entries = this.source.entries(this.figure, this.view).filter(entry => entry.value);
    const net = amount(
      sum(entries, entry => entry.value),
      this.form,
    );

    this.stacks = mergeAlike(entries, this.sign, this.everyFrame);
    this.whole = sum(this.stacks, stack => stack.value);
    show(
      this.caption,
      this.source.caption(this.figure),
      this.view !== "held" && [" Gains and losses come to ", net, "."],
    );
    this.plant();
  }

  plant() {
    this.stacks.forEach(stack => (stack.isMarked = this.isMarked(stack)));

    const marked = this.stacks.filter(stack => stack.isMarked);
    const value = sum(marked, stack => stack.value);
    const root = makeTree(
      this.onlyFound && this.isMarking ? marked : this.stacks,
      this.source.name,
      this.innermostFirst,
    );

    show(
      this.found,
      this.isMarking && [
        `${counted(marked.length, "stack")}: `,
        this.amountOf(value),
        `, ${percentText(value, this.whole)}`,
      ],
    );
    this.zoom(counterpart(root, this.top));
  }

  zoom(node) {
    const stacks = node.stacks.filter(stack => stack.isMarked || !this.isMarking);

    this.top = node;
    this.flame.draw(node);
    show(
      this.list,
      !stacks.length && note("There are no such stacks."),
      rankedRows(
        stacks.map(stack => this.rowOf(stack)),
        this.form.signed ? this.sign : 0,
        row => ({ sites: this.sitesOf(row.stack) }),
        LISTED_STACKS,
      ),
    );
  }

  rowOf(stack) {
    return {
      stack,
      bytes: stack.value,
      isCount: this.form.isCount,
      get text() {
        return stack.path.map(step => step.name).join(" ← ");
      },
    };
  }

  sitesOf(stack) {
    return stack.entries.sort((a, b) => this.sign * (b.value - a.value)).map(entry => entry.site);
  }

  get form() {
    return { signed: this.view !== "held", isCount: FIGURES[this.figure]?.isCount };
  }

  amountOf(value) {
    return amount(this.sign * value, this.form);
  }

  describe({ step, value, stacks }) {
    const place = step.file ?? step.object;

    return [
      html("b", {}, step.full ?? step.name),
      " ",
      html(
        "span",
        {},
        this.amountOf(value),
        ` · ${percentText(value, this.whole)} · ${counted(stacks.length, "stack")}`,
        place && ` · ${basename(place)}`,
      ),
    ];
  }
}
