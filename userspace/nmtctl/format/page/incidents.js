// SPDX-License-Identifier: GPL-2.0-only
// A history's incidents. Each has a mark, which is "kill" for any kill and otherwise its kind.

const LISTED_INCIDENTS = 6;

function isNotable(incident) {
  return incident.mark === "kill" || incident.mark === "spike";
}

// The span that goes with it: the life of its process, or the rise of a spike. It may be null.
function spanOfIncident({ samples, incidents }, { kind, pid, time_ms: time }) {
  const ofProcess = incidents.filter(each => each.pid === pid && each.kind !== "spike");
  const start = ofProcess.findLast(each => each.kind === "start" && each.time_ms <= time);
  const end = ofProcess.find(each => each.kind !== "start" && each.time_ms >= time);
  const firstFrom = moment => samples.findIndex(sample => sample.time_ms >= moment);
  // A sample of the process at the very time of its end is its last state.
  const isBefore = (sample, moment) =>
    sample.time_ms < moment ||
    (sample.time_ms === moment && kind !== "spike" && sample.pid === pid);
  const lastBefore = moment => samples.findLastIndex(sample => isBefore(sample, moment));
  const [first, last] =
    kind === "spike"
      ? [lastBefore(time), firstFrom(time)]
      : [firstFrom(start?.time_ms ?? 0), lastBefore(end?.time_ms ?? Infinity)];

  return first >= 0 && first < last ? [first, last] : null;
}

// What must be read first, and then the first row of its answer.
function incidentAnswer({ kind, finding, answer: [row] }) {
  return [
    finding && html("span", { class: "part caveat" }, withCode(finding)),
    row &&
      html(
        "span",
        { class: "part" },
        amount(row.bytes, { signed: kind === "spike" }),
        " ",
        chain(row.text),
      ),
  ];
}

class IncidentList {
  // showOnTimeline(incident) is null if there is no timeline.
  constructor(history, clock, showOnTimeline) {
    const { incidents } = history;
    const isMixed = incidents.some(isNotable) && !incidents.every(isNotable);

    Object.assign(this, { history, clock, showOnTimeline, isWhole: !isMixed, list: html("div") });
    this.element =
      incidents.length > 0 &&
      section(
        "incidents",
        "Incidents, the latest first",
        isMixed &&
          checkbox("every-incident", "Starts and exits too", value => {
            this.isWhole = value;
            this.draw();
          }),
        this.list,
      );
  }

  draw() {
    const rows = html("div", { class: "rows" });
    const chosen = this.history.incidents.filter(each => this.isWhole || isNotable(each));

    show(
      this.list,
      rows,
      paged(rows, chosen.reverse(), LISTED_INCIDENTS, each => this.row(each)),
    );
  }

  row(incident) {
    const { history, showOnTimeline } = this;
    const describe = row => ({ label: row.evidence, sites: storedSites(history, row) });
    const summary = [
      html("time", {}, this.clock.text(incident.time_ms)),
      html("span", { class: `kind ${incident.mark}` }, incident.kind),
      html("span", { class: "what" }, incident.text, incidentAnswer(incident)),
    ];

    return disclosure({ class: "row incident" }, summary, () => [
      showOnTimeline &&
        html(
          "p",
          {},
          button("Show on the timeline", () => showOnTimeline(incident)),
        ),
      rankedRows(incident.answer, incident.kind === "spike" ? 1 : 0, describe),
    ]);
  }
}
