// SPDX-License-Identifier: GPL-2.0-only
// The page of a history.

const GROWN_ROWS = 3;

class HistoryPage {
  // diff is the JSON of the diff behind the history's answer, or null.
  constructor(history, stacks, diff) {
    linkFrames(stacks.stored, stacks.frames);
    history.stacks = stacks.stored;
    history.incidents.forEach((each, i) => (each.mark = stacks.kills[i] ? "kill" : each.kind));
    this.nrSamples = history.samples.length + history.omitted_samples;
    history.samples = history.samples.filter(sample => sample.used !== null);

    Object.assign(this, { history, diff, name: history.name ?? history.cgroup });
    this.kills = history.incidents.filter(incident => incident.mark === "kill");
    this.processes = diff ? joinProcesses(diff.processes ?? [diff], stacks) : [];
    this.clock = new Clock();
    this.explorer = new Explorer();
    this.timeline = history.samples.length > 0 ? new Timeline(history, this.clock, this) : null;
    this.incidents = new IncidentList(
      history,
      this.clock,
      this.timeline && this.openIncident.bind(this),
    );
    this.title = html("div");
    this.answer = html("section", { id: "answer" });
    this.span = html("div", { id: "span" });
    this.clockChanged();
  }

  clockChanged() {
    this.drawTitle();
    this.drawAnswer();
    this.incidents.draw();
    if (this.timeline) this.spanChanged();
  }

  spanChanged() {
    show(this.span, this.timeline.span && spanRows(this.history, this.timeline));
    this.explorer.load(this.source());
  }

  openIncident(incident) {
    const span = spanOfIncident(this.history, incident);

    this.timeline.choose(span);
    if (span) this.timeline.moveCursor(span[1]);
    this.timeline.area.focus();
  }

  // The diff has every site and figure, but is of one span only.
  source() {
    const { history, timeline, diff } = this;
    const summed = this.processes.filter(process => process.in_sum && process.sites.length);
    const ends = (timeline.span ?? timeline.whole).map(index => history.samples[index]);

    if (timeline.span || !summed.length) return spanSource(history, this.name, this.clock, ...ends);

    const row = diff.answer.find(each => each.sites.length);
    const source = sitesSource(this.name, summed, row?.figure ?? figureOfEvidence(row?.evidence));

    return { ...source, caption: figure => [`From ${this.answerSpan}. `, source.caption(figure)] };
  }

  get answerSpan() {
    const { answer_from: from, answer_to: to } = this.history;

    return this.clock.spanText(Date.parse(from), Date.parse(to));
  }

  // The history's rows are the diff's, which also knows all their sites.
  describeRow(row) {
    const twin = this.diff?.answer.find(each => each.text === row.text && each.bytes === row.bytes);
    const isOwner = process => process.in_sum && (!twin.pids || process.pid === twin.pids[0]);
    const sites = twin ? sitesOfRow(this.processes.find(isOwner), twin) : [];
    const locate = () => {
      this.timeline.choose(null);
      this.explorer.locate(sites, twin.figure ?? figureOfEvidence(twin.evidence), "grew");
    };

    return sites.length && this.timeline
      ? { label: row.evidence, sites, locate }
      : { label: row.evidence, sites: storedSites(this.history, row) };
  }

  drawAnswer() {
    const { answer, answer_from: from, findings, trend } = this.history;
    const kill = this.kills.at(-1);
    const which =
      this.kills.length > 1 ? `, the latest of ${counted(this.kills.length, "kill")}` : "";
    const weights = findings.map(() => "plain");

    show(
      this.answer,
      html("p", { id: "trend" }, this.timeline ? trend.text : "No sample is from this span."),
      kill &&
        warning(`At ${this.clock.text(kill.time_ms)}${which}: ${kill.text}`, incidentAnswer(kill)),
      from && [
        html("h2", {}, "Grew most ", html("small", {}, `from ${this.answerSpan}`)),
        answer.length
          ? rankedRows(answer, 1, row => this.describeRow(row), GROWN_ROWS)
          : note("Nothing has grown enough to matter."),
      ],
      findingList(findings, weights, "plain"),
    );
  }

  drawTitle() {
    const { samples, cgroup } = this.history;

    show(
      this.title,
      pageHeader(
        this.name,
        this.timeline && this.clock.spanText(samples[0].time_ms, samples.at(-1).time_ms),
        counted(this.nrSamples, "sample"),
        samples.length < this.nrSamples && `${countText(samples.length)} drawn`,
        cgroup !== this.name && cgroup,
      ),
    );
  }

  // The limit is the cgroup's, which holds more than a process's own memory.
  tiles() {
    const { samples } = this.history;
    const { used, limit, room } = samples.at(-1);
    const peak = largest(samples, sample => sample.used);
    const charged = room === null ? null : limit - room;
    const meter = gauge(charged, limit);

    return tiles(
      tile("Peak", peak),
      tile("In use at the end", used, null, charged === used && meter),
      charged !== used && meter && tile("Cgroup, without cache", charged, null, meter),
    );
  }
}

function historyPage(history, stacks, diff) {
  const page = new HistoryPage(history, stacks, diff);
  const { timeline } = page;

  return {
    header: [page.title, timeline && page.tiles()],
    sections: [
      page.answer,
      timeline && section("timeline", "Timeline", timeline.element, page.span),
      timeline && section("stacks-section", "Stacks", page.explorer.element),
      page.incidents.element,
    ],
  };
}
