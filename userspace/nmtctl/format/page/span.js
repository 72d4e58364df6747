// SPDX-License-Identifier: GPL-2.0-only
// What changed between two samples of a history.

// The bands of one kind that grew, the most first.
function grownBands(history, kind, before, after) {
  return history.bands[kind]
    .map((band, index) => ({
      ...band,
      index,
      text: band.name,
      bytes: after[kind][index] - before[kind][index],
    }))
    .filter(row => row.bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
}

// The sites that stand for a band or for a row of an answer: its heaviest stack, if it has one.
function storedSites(history, row) {
  return (row.sites ?? [row.site]).map(id => history.stacks[id]).filter(Boolean);
}

function spanRows(history, timeline) {
  const [before, after] = timeline.span.map(index => history.samples[index]);
  const rows = grownBands(history, timeline.kind, before, after);
  const ends = history.incidents.filter(
    ({ kind, time_ms: time }) =>
      (kind === "exit" || kind === "oom-kill") && time >= before.time_ms && time < after.time_ms,
  );

  return [
    html("h3", {}, `Grew from ${timeline.clock.spanText(before.time_ms, after.time_ms)}`),
    html(
      "p",
      { id: "span-change", class: "note" },
      "In use went from ",
      amount(before.used),
      " to ",
      amount(after.used),
      ", which is ",
      amount(after.used - before.used, { signed: true }),
      ".",
    ),
    ends.length > 0 &&
      html(
        "p",
        { class: "finding" },
        `${counted(ends.length, "process", "processes")} ended in this span. The rows compare its ` +
          "two ends, and so leave out what was freed in between.",
      ),
    rows.length
      ? rankedRows(rows, 1, row => ({
          label: row.evidence,
          colour: timeline.colourOf(row.index),
          sites: storedSites(history, row),
        }))
      : note("Nothing grew."),
  ];
}

// A band as the flame graph draws it. What its name says before its stack becomes a remark.
function bandEntry(history, band) {
  const [site] = storedSites(history, band),
    head = band.name.split(" ← ")[0];
  const caller = site?.frames.find(frame => frame.telling);

  if (!site?.frames.length)
    return { site: { frames: [], origin: band.name.replace(/^\((.*)\)$/, "$1") } };
  return { site, lead: caller && !head.startsWith(caller.name) && head };
}

// The Explorer's source for the change between two samples.
function spanSource(history, name, clock, before, after) {
  const entries = history.bands.sites.map(band => bandEntry(history, band));

  return {
    name,
    figures: [["bands"]],
    figure: "bands",
    views: [
      ["grew", "Grew"],
      ["shrank", "Shrank"],
      ["held", "Held at the end"],
    ],
    entries: (_, view) =>
      entries.map((entry, i) => ({
        ...entry,
        value: after.sites[i] - (view === "held" ? 0 : before.sites[i]),
      })),
    caption: () =>
      `From ${clock.spanText(before.time_ms, after.time_ms)}. Each of the timeline's ` +
      "sites is drawn as its heaviest stack.",
  };
}
