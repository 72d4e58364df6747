// SPDX-License-Identifier: GPL-2.0-only
// Times on a timeline, which are milliseconds since the epoch, in UTC or in the reader's zone.

const SECOND = 1000,
  MINUTE = 60 * SECOND,
  HOUR = 60 * MINUTE,
  DAY = 24 * HOUR;
const TICK_STEPS = [
  [SECOND, 1, 2, 5, 10, 15, 30],
  [MINUTE, 1, 2, 5, 10, 15, 30],
  [HOUR, 1, 2, 3, 6, 12],
  [DAY, 1, 2, 4, 7, 14, 28],
].flatMap(([unit, ...counts]) => counts.map(count => count * unit));

class Clock {
  isLocal = false;

  offset(time) {
    return this.isLocal ? -new Date(time).getTimezoneOffset() * MINUTE : 0;
  }

  // As "2026-12-24 03:00:00".
  digits(time) {
    return new Date(time + this.offset(time)).toISOString().slice(0, 19).replace("T", " ");
  }

  text(time) {
    return `${this.digits(time)} ${this.isLocal ? "local" : "UTC"}`;
  }

  spanText(from, to) {
    const isOneDay = this.digits(from).slice(0, 10) === this.digits(to).slice(0, 10);

    return (
      `${this.digits(from)} to ${this.text(to).slice(isOneDay ? 11 : 0)}` +
      ` (${durationText((to - from) / SECOND)})`
    );
  }

  // At most about this many round times, each with its label. Midnight has the date.
  ticks(from, to, most) {
    const least = (to - from) / most,
      ticks = [];
    const step = TICK_STEPS.find(each => each >= least) ?? Math.ceil(least / DAY) * DAY;

    for (let wall = Math.ceil((from + this.offset(from)) / step) * step; ; wall += step) {
      const time = wall - this.offset(wall - this.offset(wall)),
        digits = this.digits(time);

      if (time > to) return ticks;
      ticks.push({
        time,
        label: wall % DAY ? digits.slice(11, step < MINUTE ? 19 : 16) : digits.slice(0, 10),
      });
    }
  }
}
