// SPDX-License-Identifier: GPL-2.0-only
// The page of a history.

const LISTED_INCIDENTS = 6;

class HistoryPage {
  // diff is the JSON of the diff behind the history's answer, or null.
  constructor(history, stacks, diff) {
    linkFrames(stacks.stored, stacks.frames);
    history.stacks = stacks.stored;
    history.incidents.forEach(
      (incident, i) => (incident.mark = stacks.kills[i] ? "kill" : incident.kind),
    );
    Object.assign(this, { history, diff, name: history.name ?? history.cgroup });
    this.processes = diff ? joinProcesses(diff.processes ?? [diff], stacks) : [];
    this.clock = new Clock();
    this.explorer = new Explorer();
    this.timeline = history.samples.length > 0 && new Timeline(history, this.clock, this);
    this.span = html("div", { id: "span" });
    this.incidents = html("div");
    this.isEveryIncident = !history.incidents.some(isNotable);
    this.clockChanged();
  }

  // The diff has every site and figure, but is of one span only.
  source() {
    const { history, timeline, diff } = this;
    const summed = this.processes.filter(process => process.in_sum && process.sites.length);

    if (timeline.span || !summed.length)
      return spanSource(
        history,
        this.name,
        this.clock,
        ...(timeline.span ?? timeline.whole).map(index => history.samples[index]),
      );

    const row = diff.answer.find(each => each.sites.length);
    const source = sitesSource(this.name, summed, row?.figure ?? figureOfEvidence(row?.evidence));

    return {
      ...source,
      caption: figure => [`From ${this.answerSpan()}. `, source.caption(figure)],
    };
  }

  answerSpan() {
    return this.clock.spanText(
      Date.parse(this.history.answer_from),
      Date.parse(this.history.answer_to),
    );
  }

  spanChanged() {
    show(this.span, this.timeline.span && spanRows(this.history, this.timeline));
    this.explorer.load(this.source());
  }

  clockChanged() {
    this.listIncidents();
    if (this.timeline) this.spanChanged();
  }

  // Chooses what led up to it: the life of a process that ended, or the rise of a spike.
  openIncident(incident) {
    const { samples, incidents } = this.history;
    const start = incidents.findLast(
      each =>
        each.kind === "start" && each.pid === incident.pid && each.time_ms <= incident.time_ms,
    );
    let last = samples.findLastIndex(sample => sample.time_ms <= incident.time_ms);
    let first = samples.findIndex(sample => sample.time_ms >= (start?.time_ms ?? 0));

    if (incident.kind === "spike") first = last - 1;
    if (incident.kind === "start") last = samples.length - 1;
    this.timeline.choose(first >= 0 && first < last ? [first, last] : null);
    this.timeline.moveCursor(last);
  }

  storedRows(rows, sign) {
    return rankedRows(rows, sign, row => ({
      label: row.evidence,
      sites: storedSites(this.history, row),
    }));
  }

  incidentRow(incident) {
    const [first] = incident.answer,
      sign = incident.kind === "spike" ? 1 : 0;
    const summary = [
      html("time", {}, this.clock.text(incident.time_ms)),
      html("span", { class: `kind ${incident.mark}` }, incident.kind),
      html(
        "span",
        { class: "what" },
        incident.text,
        incident.finding && html("span", { class: "part caveat" }, withCode(incident.finding)),
        first &&
          html(
            "span",
            { class: "part" },
            amount(first.bytes, { signed: sign > 0 }),
            " ",
            chain(first.text),
          ),
      ),
    ];

    return disclosure({ class: "row incident" }, summary, () => [
      this.timeline &&
        html(
          "p",
          {},
          button(
            "Show on the timeline",
            () => {
              this.openIncident(incident);
              this.timeline.area.focus();
            },
            { class: "on-timeline" },
          ),
        ),
      this.storedRows(incident.answer, sign),
    ]);
  }

  listIncidents() {
    const list = html("div", { class: "rows" });
    const chosen = this.history.incidents.filter(each => this.isEveryIncident || isNotable(each));

    show(
      this.incidents,
      list,
      paged(list, chosen.reverse(), LISTED_INCIDENTS, incident => this.incidentRow(incident)),
    );
  }

  incidentsSection() {
    const { incidents, omitted_incidents: omitted } = this.history;

    return (
      incidents.length > 0 &&
      section(
        "incidents",
        "Incidents, the latest first",
        incidents.some(isNotable) &&
          !incidents.every(isNotable) &&
          checkbox("every-incident", "Starts and exits too", value => {
            this.isEveryIncident = value;
            this.listIncidents();
          }),
        this.incidents,
        omitted > 0 &&
          note(
            `${counted(omitted, "more incident")} did not fit. Narrow the span with ` +
              "--since and --until.",
          ),
      )
    );
  }

  // The history's rows are the diff's, which also knows all their sites.
  describeRow(row) {
    const twin = this.diff?.answer.find(each => each.text === row.text && each.bytes === row.bytes);
    const process = this.processes.find(
      each => each.in_sum && (!twin?.pids || each.pid === twin.pids[0]),
    );
    const sites = twin ? sitesOfRow(process, twin) : [];

    if (!sites.length || !this.timeline)
      return { label: row.evidence, sites: storedSites(this.history, row) };
    return {
      label: row.evidence,
      sites,
      locate: () => {
        this.timeline.choose(null);
        this.explorer.locate(sites, twin.figure ?? figureOfEvidence(twin.evidence), "grew");
      },
    };
  }

  answerSection() {
    const { answer, answer_from: from, findings, trend } = this.history;

    return html(
      "section",
      { id: "answer" },
      trend.text && html("p", { id: "trend" }, trend.text),
      from && [
        html("h2", {}, "Grew most ", html("small", {}, `from ${this.answerSpan()}`)),
        answer.length
          ? rankedRows(answer, 1, row => this.describeRow(row), 3)
          : note("Nothing has grown enough to matter."),
      ],
      findingList(
        findings,
        findings.map(() => "plain"),
        "plain",
      ),
      !this.timeline && note("There are no samples in this span."),
    );
  }

  header() {
    const { samples, incidents, cgroup, omitted_samples: omitted } = this.history,
      last = samples.at(-1);
    const kills = incidents.filter(incident => incident.mark === "kill").length;

    return [
      pageHeader(
        this.name,
        last && this.clock.spanText(samples[0].time_ms, last.time_ms),
        counted(samples.length + omitted, "sample"),
        omitted > 0 && `${countText(samples.length)} drawn`,
        cgroup !== this.name && cgroup,
      ),
      tiles(
        last && [
          tile("In use at the end", last.used, null, gauge(last.used, last.limit)),
          tile(
            "Peak",
            largest(samples, sample => sample.used),
          ),
        ],
        kills > 0 &&
          html(
            "div",
            { class: "tile" },
            html("dt", {}, "Kills"),
            html("dd", {}, html("span", { class: "up" }, countText(kills))),
          ),
      ),
    ];
  }
}

function isNotable(incident) {
  return incident.mark === "kill" || incident.mark === "spike";
}

function historyPage(history, stacks, diff) {
  const page = new HistoryPage(history, stacks, diff);

  return {
    header: page.header(),
    sections: [
      page.answerSection(),
      page.timeline && section("timeline", "Timeline", page.timeline.element, page.span),
      page.incidentsSection(),
      page.timeline && section("stacks-section", "Stacks", page.explorer.element),
    ],
  };
}
