// SPDX-License-Identifier: GPL-2.0-only
/*
 * The trend: whether memory grows steadily, rises and falls, or has levelled off.
 *
 * It goes by floors. A stretch of samples is cut into windows of equal time, and a window's floor is
 * its lowest sample, which neither a spike nor garbage that awaits collection can raise. Growth is
 * steady if the floors lie on a rising line. Only the samples since the last restart count.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/history.h"
#include "util/alloc.h"
#include "util/moment.h"

#define MS_PER_HOUR 3600000.0
#define MIN_SAMPLES 6
#define LINE_WINDOWS 6
#define PLATEAU_WINDOWS 24
#define SHORTEST_STRETCH \
	16 /* growth is looked for in the last half, quarter and so on, down to this */
#define NOISE_SHARE 200 /* a change below this fraction of the highest sample, or 1 MiB, is none */
#define FAR_FUTURE (10 * 366 * 24 * MS_PER_HOUR)

/* Samples, from @first to @last. */
struct stretch {
	const struct sample *first, *last;
};

struct floors {
	const struct sample *all[PLATEAU_WINDOWS];
	size_t count;
};

/* What is known of the samples that are judged. */
struct shape {
	struct stretch run;
	double low, high, noise;
	size_t falls;
	struct floors troughs; /* the first ones */
};

/* Steady growth. */
struct line {
	double slope; /* bytes to a millisecond */
	struct floors floors;
};

static double used_of(const struct sample *s)
{
	return (double)known_or_zero(s->used);
}

static double room_of(const struct sample *s)
{
	return (double)s->room;
}

static double time_between(const struct sample *a, const struct sample *b)
{
	return (double)(b->time - a->time);
}

static size_t stretch_count(struct stretch s)
{
	return s.last - s.first + 1;
}

/* The samples of its last @duration. */
static struct stretch stretch_tail(struct stretch s, double duration)
{
	while (time_between(s.first, s.last) > duration)
		s.first++;
	return s;
}

static double stretch_high(struct stretch stretch)
{
	double high = 0;

	for (const struct sample *s = stretch.first; s <= stretch.last; s++)
		high = MAX(high, used_of(s));
	return high;
}

/* A window that has no sample has no floor. */
static struct floors floors_of(struct stretch stretch, size_t windows)
{
	double width = (time_between(stretch.first, stretch.last) + 1) / (double)windows;
	struct floors floors = { .all = { stretch.first }, .count = 1 };
	size_t current = 0;

	for (const struct sample *s = stretch.first; s <= stretch.last; s++) {
		size_t window = MIN((size_t)(time_between(stretch.first, s) / width), windows - 1);

		if (window > current)
			floors.all[floors.count++] = s;
		else if (used_of(s) < used_of(floors.all[floors.count - 1]))
			floors.all[floors.count - 1] = s;
		current = MAX(current, window);
	}
	return floors;
}

static int compare_slopes(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The median of the slopes between any two floors from number @first on, which one stray cannot move. */
static double floors_slope(const struct floors *floors, size_t first,
			   double (*value)(const struct sample *))
{
	const struct sample *const *all = floors->all;
	double slopes[PLATEAU_WINDOWS * PLATEAU_WINDOWS / 2] = {};
	size_t count = 0;

	for (size_t i = first; i < floors->count; i++)
		for (size_t j = first; j < i; j++)
			slopes[count++] = (value(all[i]) - value(all[j])) /
					  MAX(time_between(all[j], all[i]), 1);
	qsort(slopes, count, sizeof(*slopes), compare_slopes);
	return count ? (slopes[(count - 1) / 2] + slopes[count / 2]) / 2 : 0;
}

/* How far apart the floors lie around a line of this slope. */
static double floors_spread(const struct floors *floors, double slope)
{
	double low = 0, high = 0;

	for (size_t i = 1; i < floors->count; i++) {
		double off = used_of(floors->all[i]) - used_of(floors->all[0]) -
			     slope * time_between(floors->all[0], floors->all[i]);

		low = MIN(low, off);
		high = MAX(high, off);
	}
	return high - low;
}

/* Growth may come in steps. It has stopped if it has now rested for much longer than it did between them. */
static bool has_stopped(struct stretch stretch, double step)
{
	const struct sample *landing = stretch.last;
	double latest = -1, longest = time_between(stretch.first, stretch.last) / 24;

	for (const struct sample *s = stretch.last; s-- > stretch.first;) {
		if (used_of(s) > used_of(landing) - step)
			continue;
		if (latest < 0)
			latest = time_between(s, landing);
		else
			longest = MAX(longest, time_between(s, landing));
		landing = s;
	}
	return latest > 2 * longest;
}

/* Whether line->floors, which are of @stretch, rise steadily. */
static bool fit_line(const struct shape *shape, struct stretch stretch, struct line *line)
{
	const struct floors *floors = &line->floors;
	const struct sample *last;
	double rise, recent;

	if (stretch_count(stretch) < MIN_SAMPLES || floors->count < 3)
		return false;
	last = floors->all[floors->count - 1];
	line->slope = floors_slope(floors, 0, used_of);
	rise = line->slope * time_between(floors->all[0], last);
	recent = floors_slope(floors, floors->count / 2, used_of);
	return rise >= shape->noise && floors_spread(floors, line->slope) <= rise / 5 &&
	       recent >= line->slope * 0.75 && recent <= line->slope * 1.5 &&
	       !has_stopped(stretch, MAX(shape->noise / 2, rise / 50));
}

/*
 * Any curve looks straight over a short stretch. So that is growth only if it has come to a new high,
 * which a tooth of a saw has not, and is no slower than what came before, as a filling cache is.
 */
static bool is_new_growth(const struct shape *shape, struct stretch tail, const struct line *line,
			  bool is_short)
{
	const struct stretch before = { shape->run.first, line->floors.all[0] };
	const struct stretch after = { line->floors.all[0], tail.last };
	const struct stretch earlier = stretch_tail(before, time_between(after.first, after.last));
	double rise = line->slope * time_between(after.first, after.last);

	if (shape->falls && stretch_high(after) < stretch_high(before) + rise / 4)
		return false;
	return !is_short || used_of(earlier.last) - used_of(earlier.first) <= rise;
}

static bool find_line(const struct shape *shape, struct line *line)
{
	double duration = time_between(shape->run.first, shape->run.last);

	/* Where there are few teeth, a window may lack the trough of one. */
	line->floors = shape->troughs;
	if (shape->falls <= PLATEAU_WINDOWS && fit_line(shape, shape->run, line))
		return true;
	line->floors = floors_of(shape->run, LINE_WINDOWS);
	if (fit_line(shape, shape->run, line))
		return true;
	for (int part = 2; part <= SHORTEST_STRETCH; part *= 2) {
		const struct stretch tail = stretch_tail(shape->run, duration / part);

		line->floors = floors_of(tail, LINE_WINDOWS);
		if (fit_line(shape, tail, line) &&
		    (shape->falls >= 2 * LINE_WINDOWS * (size_t)part ||
		     is_new_growth(shape, tail, line, part > 2)))
			return true;
	}
	return false;
}

static struct shape shape_of(struct stretch run)
{
	struct shape shape = { .run = run, .low = INFINITY, .high = stretch_high(run) };
	const struct sample *turn = run.first;
	double step;
	bool is_falling = false;

	for (const struct sample *s = run.first; s <= run.last; s++)
		shape.low = MIN(shape.low, used_of(s));
	shape.noise = MAX((double)MiB, shape.high / NOISE_SHARE);
	step = MAX(shape.noise, (shape.high - shape.low) / 5);
	for (const struct sample *s = run.first; s <= run.last; s++) {
		double back = (used_of(s) - used_of(turn)) * (is_falling ? 1 : -1);

		if (back >= step) {
			if (is_falling && shape.troughs.count < PLATEAU_WINDOWS)
				shape.troughs.all[shape.troughs.count++] = turn;
			is_falling = !is_falling;
			shape.falls += is_falling;
		}
		if (back >= step || back < 0)
			turn = s;
	}
	return shape;
}

/* The first sample of the level that the floors have kept to the end. */
static const struct sample *plateau_start(const struct shape *shape, const struct floors *floors)
{
	const struct sample *start = floors->all[floors->count - 1];
	double level = used_of(start), tolerance = MAX(shape->noise, (level - shape->low) / 25);

	for (size_t i = floors->count; i-- && fabs(used_of(floors->all[i]) - level) <= tolerance;)
		start = floors->all[i];
	return start;
}

struct wording {
	FILE *out;
	uint64_t scale;
};

static struct short_text bytes_of(const struct wording *w, double bytes)
{
	return size_text((uint64_t)MIN(MAX(bytes, 0), 0x1p62), w->scale);
}

static struct short_text length_of(double ms)
{
	return duration_text((uint64_t)(ms / MS_PER_S + 0.5));
}

/* The limit is met by the peaks, so the room is the least of the last window. */
static void forecast(struct trend *trend, const struct wording *w, const struct shape *shape,
		     const struct line *line)
{
	const struct sample *last = shape->run.last, *first = line->floors.all[0];
	const struct stretch window =
		stretch_tail(shape->run, time_between(first, last) / LINE_WINDOWS);
	double slope = -floors_slope(&line->floors, 0, room_of), left = INFINITY;

	if (last->room == UNKNOWN) {
		fputs(" No memory limit is set.", w->out);
		return;
	}
	if (first->limit != last->limit)
		slope = line->slope;
	for (const struct sample *s = shape->falls >= 2 ? window.first : last; s <= last; s++)
		if (s->limit == last->limit)
			left = MIN(left, room_of(s) / slope);
	if (slope < line->slope / 4 || left > FAR_FUTURE) {
		fprintf(w->out, " It is not nearing the limit of %s.",
			size_text(last->limit, w->scale).s);
		return;
	}
	trend->limit_at = last->time + (uint64_t)left;
	fprintf(w->out, " At this rate it reaches the limit of %s in %s, at %s.",
		size_text(last->limit, w->scale).s, length_of(left).s,
		moment_text(trend->limit_at / MS_PER_S, MOMENT_WITH_ZONE).s);
}

static void tell_steady(struct trend *trend, const struct wording *w, const struct shape *shape,
			const struct line *line)
{
	double duration = time_between(line->floors.all[0], shape->run.last);
	bool is_brief = duration < MS_PER_HOUR / 2;

	trend->kind = TREND_STEADY;
	trend->since = line->floors.all[0]->time;
	trend->bytes_per_hour = (uint64_t)MIN(line->slope * MS_PER_HOUR, 0x1p62);
	fprintf(w->out, "Steady growth%s: %s %s over %s.",
		shape->falls >= 3 ? " beneath rises and falls" : "",
		bytes_of(w, line->slope * MS_PER_HOUR / (is_brief ? 60 : 1)).s,
		is_brief ? "a minute" : "an hour", length_of(duration).s);
}

static void tell_other(struct trend *trend, const struct wording *w, const struct shape *shape)
{
	const struct sample *first = shape->run.first, *last = shape->run.last, *start;
	const struct floors floors = floors_of(shape->run, PLATEAU_WINDOWS);
	double change = used_of(last) - used_of(first), duration = time_between(first, last);

	start = plateau_start(shape, &floors);
	if (shape->falls >= 2) {
		trend->kind = TREND_SAWTOOTH;
		fprintf(w->out,
			"Sawtooth: it has risen and fallen %s times between %s and %s, and its low points show no steady growth.",
			count_text(shape->falls).s, bytes_of(w, shape->low).s,
			bytes_of(w, shape->high).s);
	} else if (fabs(change) < shape->noise && start == floors.all[0]) {
		trend->kind = TREND_FLAT;
		fprintf(w->out, "Flat: it has stayed near %s for %s%s.",
			bytes_of(w, used_of(last)).s, length_of(duration).s,
			shape->falls ? ", apart from one spike" : "");
	} else if (change <= -shape->noise) {
		trend->kind = TREND_SHRINKING;
		fprintf(w->out, "Shrinking: it has fallen from %s to %s.",
			bytes_of(w, used_of(first)).s, bytes_of(w, used_of(last)).s);
	} else if (change >= shape->noise && time_between(start, last) >= duration / 6 &&
		   last - start >= MIN_SAMPLES - 2 && start != floors.all[0]) {
		trend->kind = TREND_LEVELLED_OFF;
		trend->since = start->time;
		fprintf(w->out,
			"Levelled off, as a cache does when it is full: it grew from %s to %s, and has changed by %s in the %s since.",
			bytes_of(w, used_of(first)).s, bytes_of(w, used_of(start)).s,
			change_text((int64_t)(used_of(last) - used_of(start)), w->scale).s,
			length_of(time_between(start, last)).s);
	} else {
		trend->kind = TREND_IRREGULAR;
		fprintf(w->out,
			"Irregular: it went from %s to %s at no steady rate, so there is no forecast. A shorter or a longer span may show one.",
			bytes_of(w, used_of(first)).s, bytes_of(w, used_of(last)).s);
	}
}

/*
 * The last run that has enough samples, or else all of them. A run ends where a kill or the end of a
 * main process takes a quarter of the memory with it.
 */
static struct stretch choose_run(const struct history *h)
{
	const struct stretch all = { h->samples, h->samples + h->nr_samples - 1 };
	struct stretch run = all;
	const struct sample *before = all.last;

	for (size_t i = h->nr_incidents; i--;) {
		const struct incident *in = &h->incidents[i];

		while (before > all.first && before->time > in->time)
			before--;
		if (in->kind == INCIDENT_START || in->kind == INCIDENT_SPIKE ||
		    !(in->is_main || incident_is_kill(in)) || before->time > in->time ||
		    before >= run.last ||
		    (used_of(before + 1) > used_of(before) * 0.75 &&
		     (double)known_or_zero(in->bytes) < used_of(before) / 4))
			continue;
		/* A sample or two may have caught the memory on its way out. */
		run.first = before + 1;
		while (run.first < MIN(run.last, before + 3) &&
		       used_of(run.first + 1) < used_of(run.first) * 0.75)
			run.first++;
		if (stretch_count(run) >= MIN_SAMPLES && run.last->processes)
			return run;
		run = (struct stretch){ all.first, before };
	}
	return stretch_count(run) >= MIN_SAMPLES ? run : all;
}

/* Whether the run is over, if only by a kill that came after the last sample. */
static bool run_has_ended(const struct history *h, const struct sample *last)
{
	for (size_t i = h->nr_incidents; i-- && h->incidents[i].time >= last->time;)
		if (incident_is_kill(&h->incidents[i]) &&
		    (double)known_or_zero(h->incidents[i].bytes) >= used_of(last) / 4)
			return true;
	return last != h->samples + h->nr_samples - 1;
}

static void judge_run(struct history *h, const struct wording *w)
{
	const struct shape shape = shape_of(choose_run(h));
	bool has_ended = run_has_ended(h, shape.run.last);
	struct line line;

	if (find_line(&shape, &line)) {
		tell_steady(&h->trend, w, &shape, &line);
		if (!has_ended)
			forecast(&h->trend, w, &shape, &line);
	} else {
		tell_other(&h->trend, w, &shape);
	}
	if (has_ended)
		fprintf(w->out, " That is the run which ended at %s.",
			moment_text(shape.run.last->time / MS_PER_S, MOMENT_WITH_ZONE).s);
	else if (shape.run.first != h->samples)
		fprintf(w->out, " This goes by the run since %s.",
			moment_text(shape.run.first->time / MS_PER_S, MOMENT_WITH_ZONE).s);
}

void history_find_trend(struct history *h, uint64_t scale)
{
	char *text = NULL;
	size_t size;
	const struct wording w = { must(open_memstream(&text, &size)), scale };

	if (h->nr_samples >= MIN_SAMPLES)
		judge_run(h, &w);
	else
		fprintf(w.out, "The trend is not known: it takes %d samples.", MIN_SAMPLES);
	must(fclose(w.out) ? NULL : text);
	h->trend.text = history_intern(h, text);
	free(text);
}
