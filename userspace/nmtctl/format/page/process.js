// SPDX-License-Identifier: GPL-2.0-only
// The page of a process's snapshot or diff, and the parts of it that a cgroup's page shares.

const SIGNALS = {
  1: "SIGHUP",
  2: "SIGINT",
  6: "SIGABRT",
  9: "SIGKILL",
  11: "SIGSEGV",
  15: "SIGTERM",
};

function processName({ comm, pid }) {
  return [comm, pid].filter(part => part !== null).join(" ") || "a process";
}

// Joins each process's JSON with what html.c wrote beside it.
function joinProcesses(reports, stacks) {
  return reports.map((report, i) => {
    const more = stacks.processes[i];

    linkFrames(more.sites, stacks.frames);
    return {
      ...report,
      ...more,
      findings: report.findings,
      weights: more.findings,
      columns: stacks.figures,
      byId: new Map(more.sites.map(site => [site.id, site])),
    };
  });
}

function sitesOfRow(process, row) {
  return row.sites.map(id => process?.byId.get(id)).filter(Boolean);
}

// What stands before a stack that only extended a heap, or only wrote first to its pages.
function leadOf(site, figure) {
  const base = baseFigure(figure);

  if (base === "touched") return site.fills && `first wrote to ${site.fills}`;
  return !base.startsWith("malloc") && site.extends && `only extended ${site.extends}`;
}

// The Explorer's source for the sites of some processes, which are all diffs or all snapshots.
function sitesSource(name, processes, wanted) {
  const [{ columns, baseline }] = processes,
    sites = processes.flatMap(process => process.sites);
  const column = figure => columns.indexOf(figure);
  const figures = Object.keys(FIGURES).filter(figure =>
    sites.some(site => site.now[column(figure)] || site.delta?.[column(figure)]),
  );

  return {
    name,
    figures: figures.map(figure => [figure, FIGURES[figure].label]),
    figure:
      [wanted, "resident", ...figures].find(figure => figures.includes(figure)) ?? "committed",
    views: baseline
      ? [
          ["grew", "Grew"],
          ["shrank", "Shrank"],
          ["held", "Held now"],
        ]
      : [["held"]],
    entries: (figure, view) =>
      sites.map(site => ({
        site,
        lead: leadOf(site, figure),
        value: (view === "held" ? site.now : site.delta)[column(figure)],
      })),
    caption: figure => [
      FIGURES[figure].means,
      processes.some(process => isEstimate(figure, process)) && " These are estimates.",
      processes.length > 1 && " What the processes share counts once for each.",
    ],
  };
}

function endingText({ state, exit, ended_at: time }) {
  let how = "Ended";

  if (state === "oom-killed") how = "Ran out of memory and was oom-killed";
  else if (exit.signal) how = `Killed by ${SIGNALS[exit.signal] ?? `signal ${exit.signal}`}`;
  else if (exit.code !== null) how = `Exited with status ${exit.code}`;
  return `${how}${time ? ` at ${timeText(time)}` : ""}. This is its last state.`;
}

function processWarnings(process) {
  const { health, state, exit, omitted_sites: omitted } = process;

  return [
    state !== "live" &&
      (state === "oom-killed" || exit.signal ? warning : note)(endingText(process)),
    health.degraded.map((text, i) => process.faults[i] && warning(`Degraded: ${text}`)),
    Boolean(health.repaired_bytes) &&
      note(amount(health.repaired_bytes), " came from the kernel's map, and has no stacks."),
    Boolean(omitted) &&
      warning(`This was saved with --top, and lacks ${counted(omitted, "site")}.`),
  ];
}

function rowLabel(process, { figure, swapped }) {
  const name =
    swapped && figure === "resident" ? "resident+swap" : (FIGURES[figure]?.label ?? figure);

  return (isEstimate(figure, process) ? "~" : "") + name.toLowerCase();
}

// locate(sites, figure, view) shows sites in the flame graph.
function processRows(process, rows, view, locate) {
  return rankedRows(rows, { grew: 1, shrank: -1, held: 0 }[view], row => {
    const sites = sitesOfRow(process, row);

    return { sites, label: rowLabel(process, row), locate: () => locate(sites, row.figure, view) };
  });
}

function processAnswer(process, locate) {
  const { answer, baseline, findings, weights } = process;
  let instead = baseline ? "No site has grown enough to matter." : "No site holds anything.";

  if (!process.has_detail)
    instead = `To see the sites, save ${baseline ? "both snapshots" : "the snapshot"} with --detail.`;
  return [
    processWarnings(process),
    findingList(findings, weights, "first"),
    html("h2", {}, baseline ? "Grew most" : "Holds most"),
    answer.length
      ? processRows(process, answer, baseline ? "grew" : "held", locate)
      : note(instead),
    findingList(findings, weights, "plain", "footnote"),
  ];
}

function periodText(from, to, verb) {
  const seconds = secondsOf(to) - secondsOf(from);

  return seconds >= 0 && `${verb} ${durationText(seconds)}`;
}

function processHeader(process) {
  const {
    baseline,
    health: { lost_events: lost },
  } = process;
  const until = process.ended_at ?? process.taken_at;
  let period = periodText(process.started_at, until, "tracked");

  if (baseline && process.one_space)
    period = periodText(baseline.taken_at, until, "change over") || "against a later snapshot";
  else if (baseline) period = `compared with ${processName(baseline)}`;
  return pageHeader(
    processName(process),
    period,
    process.taken_at && timeText(process.taken_at),
    lost !== null && (lost ? `${counted(lost, "event")} lost` : "no events lost"),
    process.cgroup,
  );
}

function figureTitle(process, figure) {
  return (isEstimate(figure, process) ? "~" : "") + FIGURES[figure].label;
}

function processTiles(process) {
  const { total, limits } = process;

  return tiles(
    ["resident", "swapped", "malloc", "committed"].map(
      figure =>
        Boolean(total[figure] || total.delta?.[figure]) &&
        tile(figureTitle(process, figure), total[figure], total.delta?.[figure]),
    ),
    Boolean(limits.cgroup_max) &&
      tile(
        "Its cgroup",
        limits.cgroup_current,
        null,
        gauge(limits.cgroup_current, limits.cgroup_max),
      ),
  );
}

// The process's figures, split among some rows such as its categories.
function splitTable(process, nameColumn, rows) {
  const figures = [
    "reserved",
    "committed",
    "resident",
    "swapped",
    "private",
    "touched",
    "malloc",
  ].filter(figure => rows.some(row => row[figure] || row.delta?.[figure]));

  return table(
    [
      nameColumn,
      ...figures.map(figure =>
        amountColumn(
          figureTitle(process, figure),
          row => row[figure],
          process.baseline && (row => row.delta[figure]),
        ),
      ),
    ],
    rows,
    { ...process.total, name: "Total" },
  );
}

function childrenTable(children) {
  return table(
    [
      textColumn("Process", processName),
      textColumn("State", child => child.state),
      amountColumn("Peak committed", child => child.peak_committed),
      amountColumn("Peak resident", child => child.peak_resident),
    ],
    children,
  );
}

function limitsTable({ total, limits }) {
  const rows = [
    ["Cgroup", limits.cgroup_current, limits.cgroup_max],
    ["Mappings", total.mappings, limits.max_map_count, { isCount: true }],
    ["Address space (RLIMIT_AS)", total.reserved, limits.address_space],
    ["The machine's commit limit", limits.committed_as, limits.commit_limit],
  ].filter(([, used, limit]) => used !== null && limit);

  return (
    rows.length > 0 &&
    section(
      "limits",
      "Limits",
      html(
        "dl",
        { class: "limits" },
        rows.map(([name, ...figures]) => [html("dt", {}, name), html("dd", {}, gauge(...figures))]),
      ),
    )
  );
}

function processPage(report, stacks) {
  const [process] = joinProcesses([report], stacks),
    explorer = new Explorer();
  const locate = explorer.locate.bind(explorer);
  const threadName = ({ name, tid }) =>
    [name, tid].filter(Boolean).join(" ") || "(no known thread)";

  explorer.load(sitesSource(processName(process), [process], process.answer[0]?.figure));
  return {
    header: [processHeader(process), processTiles(process)],
    sections: [
      html("section", { id: "answer" }, processAnswer(process, locate)),
      process.sites.length > 0 && section("stacks-section", "Stacks", explorer.element),
      process.shrunk.length > 0 &&
        section("shrunk", "Shrank most", processRows(process, process.shrunk, "shrank", locate)),
      section(
        "categories",
        "Categories",
        splitTable(
          process,
          textColumn("Category", row => row.name),
          process.categories,
        ),
      ),
      process.threads.length > 1 &&
        section(
          "threads",
          "Threads",
          splitTable(process, textColumn("Thread", threadName), process.threads),
        ),
      process.children?.length > 0 &&
        section("children", "Children", childrenTable(process.children)),
      limitsTable(process),
    ],
  };
}
