// SPDX-License-Identifier: GPL-2.0-only
// Draws a timeline: stacked layers, the memory in use, the limit and the incidents.

const CHART = { height: 280, left: 48, right: 12, top: 24, bottom: 24 };
const COLOURED_LAYERS = 8;
const FAR_LIMIT = 3; // A limit this many times the peak would flatten the rest, and is only named.
const MARK_SPACING = 4;
const MARKS = {
  kill: "M-5-5L5 5M5-5L-5 5",
  spike: "M0-5L5 4H-5Z",
  start: "M-3-4L4 0L-3 4Z",
  exit: "M-3-3H3V3H-3Z",
};

/*
 * The layers for some samples, from the bottom up: the largest bands of one kind ("sites" or
 * "categories"), on top of the rest. The steadiest lie lowest, so that they do not bend the others.
 */
function layersOf(bands, kind, samples) {
  const all = bands.map((band, index) => {
    const value = sample => sample[kind][index],
      peak = largest(samples, value);

    return {
      name: band.name,
      index,
      value,
      peak,
      swing: largest(samples, each => peak - value(each)),
    };
  });
  const chosen = all
    .filter(layer => layer.peak)
    .sort((a, b) => b.peak - a.peak)
    .slice(0, COLOURED_LAYERS)
    .map((layer, rank) => ({ ...layer, colour: `band-${rank}` }));
  const rest = {
    name: "Everything else",
    colour: "band-rest",
    value: sample =>
      Math.max(
        sample.used,
        sum(sample[kind], bytes => bytes),
      ) - sum(chosen, layer => layer.value(sample)),
  };

  chosen.sort((a, b) => a.swing - b.swing);
  return samples.some(rest.value) ? [rest, ...chosen] : chosen;
}

// Splits the samples wherever no recorder ran.
function runsOf(samples) {
  const runs = [];

  for (const sample of samples) {
    if (sample.follows_gap || !runs.length) runs.push([]);
    runs.at(-1).push(sample);
  }
  return runs;
}

class Chart {
  // It shows the times from..to, which take in all of the samples.
  constructor(width, samples, layers, from, to) {
    const peak = largest(samples, each =>
      Math.max(
        each.used,
        sum(layers, layer => layer.value(each)),
      ),
    );
    const limit = largest(samples, each => (each.limit <= FAR_LIMIT * peak ? each.limit : 0));

    Object.assign(this, { width, samples, layers, from, to });
    this.ceiling = 1.07 * Math.max(peak, limit, 1024);
    this.right = width - CHART.right;
    this.floor = CHART.height - CHART.bottom;
    this.pixelsPerMs = (this.right - CHART.left) / Math.max(to - from, 1);
  }

  x(time) {
    return CHART.left + (time - this.from) * this.pixelsPerMs;
  }

  timeAt(x) {
    return this.from + (x - CHART.left) / this.pixelsPerMs;
  }

  y(bytes) {
    return this.floor - (bytes / this.ceiling) * (this.floor - CHART.top);
  }

  // A sample that stands alone gets a little width, so that it shows.
  points(run, value) {
    return run.flatMap(sample =>
      (run.length > 1 ? [0] : [-2, 2]).map(
        shift =>
          `${(this.x(sample.time_ms) + shift).toFixed(1)} ${this.y(value(sample)).toFixed(1)}`,
      ),
    );
  }

  areas() {
    const runs = runsOf(this.samples),
      heights = new Map(this.samples.map(sample => [sample, 0]));
    const edges = () => runs.map(run => this.points(run, sample => heights.get(sample)));

    return [
      this.layers.map(layer => {
        const below = edges();

        heights.forEach((height, sample) => heights.set(sample, height + layer.value(sample)));
        return svg("path", {
          class: `area ${layer.colour}`,
          d: edges()
            .map((top, i) => `M${top.join("L")}L${below[i].reverse().join("L")}Z`)
            .join(""),
        });
      }),
      svg("path", {
        class: "used",
        d: runs.map(run => `M${this.points(run, sample => sample.used).join("L")}`).join(""),
      }),
    ];
  }

  gaps() {
    return this.samples.map((sample, i) => {
      const left = i && this.x(this.samples[i - 1].time_ms),
        width = this.x(sample.time_ms) - left;

      return (
        i > 0 &&
        sample.follows_gap && [
          svg("rect", {
            class: "gap",
            x: left,
            width,
            y: CHART.top,
            height: this.floor - CHART.top,
          }),
          width > 90 &&
            svg(
              "text",
              { x: left + width / 2, y: CHART.height / 2, class: "middle" },
              "not recorded",
            ),
        ]
      );
    });
  }

  // A limit holds from its sample to the next one.
  limit() {
    const isShown = ({ limit }) => limit && limit < this.ceiling;
    const last = this.samples.findLast(sample => sample.limit);
    const steps = this.samples.map((sample, i) => {
      const next = this.samples[i + 1],
        to = `H${next ? this.x(next.time_ms) : this.right}`;

      if (!isShown(sample)) return "";
      return sample.limit === this.samples[i - 1]?.limit
        ? to
        : `M${this.x(sample.time_ms)} ${this.y(sample.limit)}${to}`;
    });

    return (
      last && [
        svg("path", { class: "limit", d: steps.join("") }),
        svg(
          "text",
          {
            id: "limit-label",
            x: CHART.left + 6,
            y: isShown(last) ? this.y(last.limit) - 4 : CHART.top + 10,
          },
          `cgroup limit ${sizeText(last.limit)}${isShown(last) ? "" : ", far above"}`,
        ),
      ]
    );
  }

  axes(clock) {
    const step = 2 ** Math.ceil(Math.log2(this.ceiling / 6));
    const sizes = Array.from({ length: Math.floor(this.ceiling / step) + 1 }, (_, i) => i * step);

    return [
      sizes.map(size => [
        svg("path", { class: "grid", d: `M${CHART.left} ${this.y(size)}H${this.right}` }),
        svg("text", { x: CHART.left - 6, y: this.y(size) + 4, class: "end" }, sizeText(size)),
      ]),
      clock
        .ticks(this.from, this.to, Math.max(this.width / 110, 1))
        .map(({ time, label }) => [
          svg("path", { class: "grid", d: `M${this.x(time)} ${this.floor}v5` }),
          svg(
            "text",
            {
              x: Math.min(this.x(time), this.width - 4 * label.length),
              y: CHART.height - 5,
              class: "middle tick",
            },
            label,
          ),
        ]),
    ];
  }

  // Marks of one kind that would cover each other are drawn once. The graver kinds lie on top.
  marks(incidents) {
    const spots = new Map(),
      order = Object.keys(MARKS);

    incidents.forEach(({ mark, time_ms: time }, index) => {
      if (time >= this.from && time <= this.to)
        spots.set(`${mark} ${Math.round(this.x(time) / MARK_SPACING)}`, { mark, time, index });
    });
    return [...spots.values()]
      .sort((a, b) => order.indexOf(b.mark) - order.indexOf(a.mark))
      .map(({ mark, time, index }) =>
        svg(
          "g",
          {
            class: `mark ${mark}`,
            "data-index": index,
            transform: `translate(${this.x(time)} 10)`,
          },
          svg("rect", { x: -7, y: -9, width: 14, height: 18 }),
          svg("path", { d: MARKS[mark] }),
          mark === "kill" && svg("path", { class: "drop", d: `M0 8V${this.floor - 10}` }),
        ),
      );
  }

  draw(clock, incidents) {
    return [this.axes(clock), this.gaps(), this.areas(), this.limit(), this.marks(incidents)];
  }
}
