// SPDX-License-Identifier: GPL-2.0-only
// Figures in words, rounded as util/units.c rounds them. null is a figure that is not known.

const FIGURES = {
  malloc: { label: "malloc", means: "Live malloc blocks, by the stack that holds them." },
  touched: {
    label: "Touched",
    means: "Anonymous pages, by the stack that first wrote to them since the attach.",
  },
  resident: { label: "Resident", means: "Pages in memory, by the stack that mapped them." },
  private: {
    label: "Private",
    means: "Pages in memory that nothing else maps, by the stack that mapped them.",
  },
  swapped: { label: "Swapped", means: "Pages in swap, by the stack that mapped them." },
  committed: {
    label: "Committed",
    means: "Accessible address space, in use or not, by the stack that made it accessible.",
  },
  reserved: { label: "Reserved", means: "All address space, by the stack that mapped it." },
  count: { label: "Regions", means: "The number of regions.", isCount: true },
  malloc_blocks: { label: "Blocks", means: "The number of live malloc blocks.", isCount: true },
};

for (const base of ["malloc", "touched", "resident", "committed"])
  FIGURES[`at_peak_${base}`] = {
    label: `${FIGURES[base].label} at the peak`,
    base,
    means: `${FIGURES[base].means} This is as it was at the process's peak.`,
  };

function baseFigure(figure) {
  return FIGURES[figure]?.base ?? figure;
}

function isEstimate(figure, process) {
  const base = baseFigure(figure);

  return base === "touched" || (base.startsWith("malloc") && process.malloc_mode === "sampled");
}

function sum(items, value) {
  return items.reduce((total, item) => total + value(item), 0);
}

function largest(items, value) {
  return items.reduce((most, item) => Math.max(most, value(item)), 0);
}

function countText(count) {
  return count === null ? "-" : count.toLocaleString("en-US");
}

function counted(count, noun, plural = `${noun}s`) {
  return `${countText(count)} ${count === 1 ? noun : plural}`;
}

function sizeText(bytes) {
  let amount = bytes,
    unit = 0;

  if (!bytes) return bytes === 0 ? "0" : "-";
  for (; amount >= 1023.5; unit++) amount /= 1024;
  return (amount < 10 ? Math.round(amount * 10) / 10 : Math.round(amount)) + "BKMGTPE"[unit];
}

function amountText(value, { signed = false, isCount = false } = {}) {
  const sign = value < 0 ? "-" : signed && value ? "+" : "";

  return value === null ? "-" : sign + (isCount ? countText : sizeText)(Math.abs(value));
}

// An amount with its exact value, for the tooltip and for whoever reads the page with a program.
function amount(value, form = {}) {
  const trend = !form.signed || !value ? null : value > 0 ? "up" : "down";

  return html(
    "data",
    {
      value,
      class: trend,
      title: value === null ? "not known" : countText(value) + (form.isCount ? "" : " bytes"),
    },
    amountText(value, form),
  );
}

function percentText(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;

  return `${percent && percent < 9.95 ? percent.toFixed(1) : Math.round(percent)}%`;
}

function durationText(seconds) {
  const minutes = Math.floor(seconds / 60),
    hours = Math.floor(minutes / 60);

  if (seconds < 120) return `${Math.round(seconds)}s`;
  if (minutes < 120) return `${minutes}m`;
  if (hours < 48) return `${hours}h${String(minutes % 60).padStart(2, "0")}m`;
  return `${Math.floor(hours / 24)}d`;
}

function secondsOf(time) {
  return Date.parse(time) / 1000;
}

function timeText(time) {
  return time.replace("T", " ").replace("Z", " UTC");
}

// Control and direction-changing characters become \xNN, as util/name.c has it.
function printable(name) {
  return name.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, character =>
    Array.from(
      new TextEncoder().encode(character),
      byte => `\\x${byte.toString(16).padStart(2, "0")}`,
    ).join(""),
  );
}
