// SPDX-License-Identifier: GPL-2.0-only
// The timeline with its controls: a cursor, a chosen span, and zooming to that span.

const EXCESS = {
  sites: "sites are estimates, or count memory that is not resident",
  categories: "they include the cache",
};

class Timeline {
  /*
   * A span and the view are each [first, last], as indexes of samples. The owner has
   * spanChanged(), clockChanged() and openIncident(incident).
   */
  constructor(history, clock, owner) {
    const { samples, bands } = history;

    Object.assign(this, { history, samples, clock, owner, span: null, anchor: null });
    this.kind = bands.sites.length ? "sites" : "categories";
    this.view = this.whole;
    this.cursor = samples.length - 1;
    this.picture = svg("svg", { height: CHART.height, width: "100%", "aria-hidden": "true" });
    this.overlay = svg("g", { class: "overlay" });
    this.area = html(
      "div",
      {
        id: "chart",
        tabindex: 0,
        role: "slider",
        "aria-label": "Timeline",
        "aria-valuemin": 0,
        "aria-valuemax": samples.length - 1,
        onpointerdown: event => this.press(event),
        onpointermove: event => this.point(event),
        onlostpointercapture: () => this.release(),
        onpointerleave: hideTooltip,
      },
      this.picture,
    );
    this.legend = html("div", { id: "bands" });
    this.excess = html("span", { id: "excess" });
    this.zoomButton = button("Zoom to the span", () => this.zoom(), { id: "zoom", disabled: true });
    this.element = html(
      "div",
      {},
      this.makeControls(),
      this.area,
      this.legend,
      html(
        "p",
        { class: "note keys" },
        "Drag, or hold Shift with the arrow keys, to see what grew " +
          "in a span. Enter zooms to it, and Escape shows the whole. ",
        this.excess,
      ),
    );
    onWidth(this.area, () => this.draw());
    this.bindKeys();
  }

  get whole() {
    return [0, this.samples.length - 1];
  }

  makeControls() {
    return html(
      "div",
      { class: "controls" },
      choice(
        "kind",
        "Stack by",
        [
          ["sites", "By site"],
          ["categories", "By category"],
        ],
        this.kind,
        kind => {
          this.kind = kind;
          this.draw();
          this.owner.spanChanged();
        },
      ),
      this.zoomButton,
      button("Show the whole", () => this.reset(), { id: "whole" }),
      choice(
        "zone",
        "Time zone",
        [
          ["utc", "UTC"],
          ["local", "Local time"],
        ],
        "utc",
        zone => {
          this.clock.isLocal = zone === "local";
          this.draw();
          this.owner.clockChanged();
        },
      ),
    );
  }

  bindKeys() {
    const page = () => Math.ceil((this.view[1] - this.view[0]) / 10);
    const by = steps => event => this.step(steps(), event.shiftKey);

    onKeys(this.area, {
      ArrowLeft: by(() => -1),
      ArrowRight: by(() => 1),
      PageUp: by(() => -page()),
      PageDown: by(page),
      Home: by(() => -Infinity),
      End: by(() => Infinity),
      Enter: () => this.zoom(),
      Escape: () => this.reset(),
    });
  }

  // The whole view also takes in the incidents before the first sample and after the last.
  draw() {
    const [first, last] = this.view,
      { bands, incidents } = this.history;
    const samples = this.samples.slice(first, last + 1);
    const before = first === 0 ? incidents[0] : null;
    const after = last === this.whole[1] ? incidents.at(-1) : null;

    this.layers = layersOf(bands[this.kind], this.kind, samples);
    this.chart = new Chart(
      Math.max(this.area.clientWidth, 200),
      samples,
      this.layers,
      Math.min(samples[0].time_ms, before?.time_ms ?? Infinity),
      Math.max(samples.at(-1).time_ms, after?.time_ms ?? 0),
    );
    show(
      this.excess,
      samples.some(each => sum(each[this.kind], bytes => bytes) > 1.02 * each.used) &&
        `The layers rise above the line because ${EXCESS[this.kind]}.`,
    );
    show(this.picture, this.chart.draw(this.clock, incidents), this.overlay);
    this.moveCursor(this.cursor);
  }

  colourOf(index) {
    return this.layers.find(layer => layer.index === index)?.colour ?? "band-rest";
  }

  moveCursor(index) {
    this.cursor = Math.min(Math.max(index, this.view[0]), this.view[1]);

    const sample = this.samples[this.cursor],
      time = this.clock.text(sample.time_ms);
    const entry = (swatch, bytes, name) =>
      html(
        "div",
        { title: name },
        html("i", { class: `swatch ${swatch}` }),
        amount(bytes),
        chain(name),
      );

    show(
      this.legend,
      entry("line", sample.used, `In use at ${time}`),
      this.layers.map(layer => entry(layer.colour, layer.value(sample), layer.name)).reverse(),
    );
    this.area.setAttribute("aria-valuenow", this.cursor);
    this.area.setAttribute("aria-valuetext", `${time}, ${sizeText(sample.used)} in use`);
    this.drawOverlay();
  }

  drawOverlay() {
    const { chart } = this,
      x = index => chart.x(this.samples[index].time_ms);
    const shade = (left, right) =>
      svg("rect", {
        class: "shade",
        x: left,
        y: CHART.top,
        width: Math.max(right - left, 0),
        height: chart.floor - CHART.top,
      });

    show(
      this.overlay,
      this.span && [
        shade(CHART.left, x(this.span[0])),
        shade(x(this.span[1]), chart.right),
        this.span.map(index =>
          svg("path", { class: "edge", d: `M${x(index)} ${CHART.top}V${chart.floor}` }),
        ),
      ],
      svg("path", { class: "cursor", d: `M${x(this.cursor)} ${CHART.top}V${chart.floor}` }),
      svg("circle", { r: 3.5, cx: x(this.cursor), cy: chart.y(this.samples[this.cursor].used) }),
    );
  }

  sampleAt(event) {
    const time = this.chart.timeAt(event.clientX - this.area.getBoundingClientRect().left);
    const distance = index => Math.abs(this.samples[index].time_ms - time);
    let index = this.view[0];

    while (index < this.view[1] && distance(index + 1) <= distance(index)) index++;
    return index;
  }

  incidentAt(event) {
    return this.history.incidents[event.target.closest(".mark")?.dataset.index];
  }

  press(event) {
    if (event.button) return;
    if (this.incidentAt(event)) {
      this.owner.openIncident(this.incidentAt(event));
      return;
    }
    this.anchor = this.sampleAt(event);
    this.isDragging = true;
    this.area.setPointerCapture(event.pointerId);
    this.point(event);
  }

  point(event) {
    const incident = this.incidentAt(event),
      index = this.sampleAt(event);

    if (this.isDragging) this.stretchTo(index);
    this.moveCursor(index);
    if (incident)
      showTooltip(
        event.clientX,
        event.clientY,
        html("b", {}, this.clock.text(incident.time_ms)),
        incident.text,
      );
    else hideTooltip();
  }

  release() {
    this.isDragging = false;
    this.choose(this.span);
  }

  stretchTo(index) {
    this.span = index === this.anchor ? null : [index, this.anchor].sort((a, b) => a - b);
  }

  step(count, stretches) {
    const from = this.cursor;

    this.moveCursor(from + count);
    this.anchor = stretches ? (this.anchor ?? from) : null;
    if (stretches) {
      this.stretchTo(this.cursor);
      this.choose(this.span);
    }
  }

  // A span that is not all in view brings back the whole.
  choose(span) {
    this.span = span;
    if (span && (span[0] < this.view[0] || span[1] > this.view[1])) {
      this.view = this.whole;
      this.draw();
    }
    this.zoomButton.disabled = !span;
    this.drawOverlay();
    this.owner.spanChanged();
  }

  zoom() {
    this.view = this.span ?? this.view;
    this.draw();
    this.owner.spanChanged();
  }

  reset() {
    Object.assign(this, { view: this.whole, anchor: null });
    this.draw();
    this.choose(null);
  }
}
