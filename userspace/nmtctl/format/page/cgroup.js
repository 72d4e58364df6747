// SPDX-License-Identifier: GPL-2.0-only
// The page of a cgroup's snapshot or diff.

const CHARGES = {
  anonymous: "Anonymous",
  shared_memory: "Shared memory",
  page_cache: "Page cache",
  slab: "Slab",
  page_tables: "Page tables",
  sockets: "Sockets",
  other: "Other",
};

// The stacks of all the live processes together, or of any one process with its own answer.
class MemberStacks {
  constructor(name, processes, figure) {
    const summed = processes.filter(process => process.in_sum);
    const label = process =>
      `${process.title ?? process.comm} (pid ${process.pid})` +
      (process.state === "live" ? "" : `, ${process.state}`);

    this.choices = processes.map(process => ({
      label: label(process),
      process,
      source: () => sitesSource(processName(process), [process], process.answer[0]?.figure),
    }));
    if (summed.length)
      this.choices.unshift({
        label: `All live processes (${summed.length})`,
        source: () => sitesSource(name, summed, figure),
      });
    this.explorer = new Explorer();
    this.own = html("div", { id: "own-answer" });
    this.menu = html(
      "select",
      {
        id: "process",
        "aria-label": "Process",
        onchange: () => this.choose(this.menu.selectedIndex),
      },
      this.choices.map(each => html("option", {}, each.label)),
    );
    this.element = section(
      "stacks-section",
      "Stacks",
      html("div", { class: "controls" }, this.menu),
      this.own,
      this.explorer.element,
    );
    this.choose(0);
  }

  choose(index) {
    const { process, source } = this.choices[index];

    this.menu.selectedIndex = index;
    show(this.own, process && processAnswer(process, this.explorer.locate.bind(this.explorer)));
    this.explorer.load(source());
  }

  open(process) {
    this.choose(this.choices.findIndex(each => each.process === process));
    this.element.scrollIntoView({ block: "start" });
    this.menu.focus({ preventScroll: true });
  }
}

// A cgroup is charged for pages, so a mapping counts for what is resident of it.
function figureOfEvidence(evidence) {
  return evidence === "committed" ? "resident" : evidence;
}

function cgroupAnswer(report, weights, byPid, members) {
  const { answer, baseline, findings } = report;

  function describe(row) {
    const process = byPid.get(row.pids[0]),
      sites = sitesOfRow(process, row);

    return {
      sites,
      label: CHARGES[row.part]?.toLowerCase() ?? row.part,
      locate() {
        members.open(process);
        members.explorer.locate(sites, figureOfEvidence(row.evidence), baseline ? "grew" : "held");
      },
    };
  }

  return html(
    "section",
    { id: "answer" },
    report.health.degraded.map(text => warning(`Degraded: ${text}`)),
    findingList(findings, weights, "first"),
    html("h2", {}, baseline ? "Grew most" : "Holds most"),
    answer.length
      ? rankedRows(answer, baseline ? 1 : 0, describe)
      : note(baseline ? "Nothing has grown enough to matter." : "It holds nothing."),
    findingList(findings, weights, "plain"),
  );
}

function chargesTable({ charged, baseline }) {
  const labels = { ...CHARGES, total: "Total" };

  return table(
    [
      textColumn("Part", part => labels[part]),
      amountColumn("Charged", part => charged[part], baseline && (part => charged.delta[part])),
    ],
    Object.keys(CHARGES).filter(part => charged[part] || charged.delta?.[part]),
    "total",
  );
}

function membersTable({ members: rows, baseline }, byPid, members) {
  const title = row => row.title ?? row.comm ?? "a process";
  const cell = row => [
    byPid.has(row.pid)
      ? button(title(row), () => members.open(byPid.get(row.pid)), { class: "link" })
      : title(row),
    row.new && " (new)",
    row.killed && html("strong", { class: "up" }, " (killed)"),
  ];

  return table(
    [
      textColumn("Process", title, cell),
      { title: "PID", key: row => row.pid, cell: row => String(row.pid ?? "-") },
      amountColumn("Anonymous", row => row.anonymous, baseline && (row => row.delta.anonymous)),
      amountColumn(
        "Descriptors",
        row => row.descriptors,
        baseline && (row => row.delta.descriptors),
        { isCount: true },
      ),
    ],
    rows,
  );
}

function holdersTable({ holders, baseline }) {
  return table(
    [
      textColumn("Name", row => row.name),
      textColumn("Kind", row => row.kind),
      { title: "PID", key: row => row.pid, cell: row => String(row.pid ?? "-") },
      amountColumn("Count", row => row.count, baseline && (row => row.delta.count), {
        isCount: true,
      }),
      amountColumn("Bytes", row => row.bytes, baseline && (row => row.delta.bytes)),
    ],
    holders,
  );
}

function cgroupPage(report, stacks) {
  const { charged, baseline } = report,
    name = report.name ?? report.cgroup;
  const processes = joinProcesses(report.processes, stacks);
  const byPid = new Map(processes.map(process => [process.pid, process]).reverse());
  const members =
    processes.length > 0 &&
    new MemberStacks(
      name,
      processes,
      figureOfEvidence(report.answer.find(row => row.sites.length)?.evidence),
    );

  for (const process of processes)
    process.sites.forEach(site => (site.owner = processName(process)));
  return {
    header: [
      pageHeader(
        name,
        baseline && periodText(baseline.taken_at, report.taken_at, "change over"),
        report.taken_at && timeText(report.taken_at),
        counted(report.members.filter(row => !row.killed).length, "process", "processes"),
        name !== report.cgroup && report.cgroup,
      ),
      tiles(
        tile("Charged", charged.total, charged.delta?.total, gauge(charged.total, report.limit)),
        tile("Reclaimable", report.reclaimable),
        Boolean(charged.swap) && tile("Swap", charged.swap, charged.delta?.swap),
      ),
    ],
    sections: [
      cgroupAnswer(report, stacks.findings, byPid, members),
      members?.element,
      section("charges", "Charges", chargesTable(report)),
      report.members.length > 0 &&
        section("members", "Processes", membersTable(report, byPid, members)),
      report.holders.length > 0 && section("holders", "Holders", holdersTable(report)),
    ],
  };
}
