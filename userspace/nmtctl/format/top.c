// SPDX-License-Identifier: GPL-2.0-only
/* What `top` shows for one round. */
#include <string.h>
#include <sys/param.h>

#include "format/cgroup.h"
#include "format/text.h"
#include "util/name.h"

#define SERVICE_WIDTH 24

static void json_top(FILE *out, const struct top_round *round)
{
	struct emitter e = { .out = out, .one_line = true };

	emit_object(&e, NULL);
	emit_time(&e, "time", round->taken_at);
	emit_array(&e, "services");
	for (size_t i = 0; i < round->shown_services; i++) {
		const struct top_service *s = &round->services[i];

		emit_object(&e, NULL);
		emit_string(&e, "cgroup", s->cgroup);
		emit_string(&e, "name", s->name);
		emit_number(&e, "charged", s->charged);
		emit_signed(&e, "growth", s->growth);
		emit_number(&e, "reclaimable", s->reclaimable);
		emit_number(&e, "limit", s->limit);
		emit_object_end(&e);
	}
	emit_array_end(&e);
	emit_array(&e, "processes");
	for (size_t i = 0; i < round->shown_processes; i++) {
		const struct top_process *p = &round->processes[i];

		emit_object(&e, NULL);
		emit_number(&e, "pid", p->pid);
		emit_string(&e, "title", p->title);
		emit_string(&e, "cgroup", p->cgroup);
		emit_string(&e, "service", p->service);
		emit_number(&e, "anonymous", p->anonymous);
		emit_signed(&e, "growth", p->growth);
		emit_bool(&e, "tracked", p->tracked);
		emit_string(&e, "answer", p->answer);
		emit_object_end(&e);
	}
	emit_array_end(&e);
	emit_string(&e, "next", round->next);
	emit_object_end(&e);
}

static struct short_text growth_text(const struct term *t, int64_t growth)
{
	return growth ? change_text(growth, t->style->scale) : (struct short_text){ "0" };
}

static void put_services(const struct term *t, const struct top_round *round)
{
	int width = MAX(size_width(t), 7);

	if (round->shown_services)
		term_heading(t, "%*s %*s %*s %*s  SERVICE", width, "GROWTH", width + 2, "CHARGED",
			     width, "CACHE", width, "LIMIT");
	for (size_t i = 0; i < round->shown_services; i++) {
		const struct top_service *s = &round->services[i];
		int used = fprintf(t->out, "%*s %*s %*s %*s  ", width, growth_text(t, s->growth).s,
				   width + 2, bytes_text(t, s->charged).s, width,
				   bytes_text(t, s->reclaimable).s, width,
				   bytes_text(t, s->limit).s);
		/* A cgroup inside a unit is known by both. */
		const char *tail = s->name ? strstr(s->cgroup, s->name) : NULL;

		term_fit(t,
			 tail && strchr(tail, '/') ? tail :
			 s->name		   ?:
						     s->cgroup,
			 MAX((int)t->style->columns - used, 16));
		fputc('\n', t->out);
	}
}

static void put_processes(const struct term *t, const struct top_round *round)
{
	int width = MAX(size_width(t), 7), names = (int)strlen("SERVICE");

	for (size_t i = 0; i < round->shown_processes; i++)
		names = MAX(names,
			    name_width(round->processes[i].service ?: round->processes[i].cgroup));
	names = MIN(names, MIN(SERVICE_WIDTH, (int)t->style->columns / 4));
	term_heading(t, "%*s %*s %7s  %-*s  PROCESS", width, "GROWTH", width + 2, "ANONYMOUS",
		     "PID", names, "SERVICE");
	for (size_t i = 0; i < round->shown_processes; i++) {
		const struct top_process *p = &round->processes[i];
		int used = fprintf(t->out, "%*s %*s %7s  ", width, growth_text(t, p->growth).s,
				   width + 2, bytes_text(t, p->anonymous).s,
				   size_text(p->pid, 1).s);

		term_pad(t, p->service ?: p->cgroup, names);
		fputs("  ", t->out);
		term_fit_title(t, p->title, MAX((int)t->style->columns - used - names - 2, 16));
		fputc('\n', t->out);
		if (!p->answer)
			continue;
		fprintf(t->out, "%*s", used, "");
		term_fit(t, p->answer, MAX((int)t->style->columns - used, 16));
		fputc('\n', t->out);
	}
}

static void text_top(const struct term *t, const struct top_round *round)
{
	fprintf(t->out, "%s   growth over %s   %s service%s, %s process%s\n",
		time_text(round->taken_at).s, duration_text(round->seconds).s,
		count_text(round->nr_services).s, plural(round->nr_services),
		count_text(round->nr_processes).s, round->nr_processes == 1 ? "" : "es");
	put_services(t, round);
	put_processes(t, round);
	fputc('\n', t->out);
	if (round->next)
		fprintf(t->out, "Next: %s\n%s", SAFE(round->next), t->style->rows ? "" : "\n");
}

void format_top(FILE *out, const struct top_round *round, const struct style *style)
{
	struct frame_buffer frame;

	if (style->format == FORMAT_JSON) {
		json_top(out, round);
	} else if (style->rows) {
		text_top(&(struct term){ term_frame_open(&frame), style }, round);
		term_frame_show(&frame, out, style->rows);
	} else {
		text_top(&(struct term){ out, style }, round);
	}
}
