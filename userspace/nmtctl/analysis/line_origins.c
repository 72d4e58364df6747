// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/line_origins.h"
#include "util/alloc.h"
#include "util/glob.h"

/* The first glob that matches decides, and what matches none is the program's. */
struct origin_rule {
	const char *glob;
	enum frame_origin origin;
};

/* By file. Code that was made from a string, as a dataclass's is, has a name in brackets. */
static const struct origin_rule python_rules[] = {
	{ "*/@(site|dist)-packages/*", ORIGIN_BUNDLED },
	{ "*/lib?(64)/python3*/*", ORIGIN_LIBRARY },
	{ "<frozen *", ORIGIN_LIBRARY },
	{ "<*", ORIGIN_BUNDLED },
	{},
};

/* By function, since a class does not say which jar it came from. */
static const struct origin_rule java_rules[] = {
	{ "@(java|javax|jdk|sun|com.sun).*", ORIGIN_LIBRARY },
	{ "@(scala|kotlin|kotlinx|clojure|groovy|jakarta|akka|reactor|okio|okhttp3).*",
	  ORIGIN_BUNDLED },
	{ "org.@(apache|springframework|eclipse|hibernate|jboss|rocksdb|xerial).*",
	  ORIGIN_BUNDLED },
	{ "@(io.netty|io.grpc|io.vertx|com.google|com.fasterxml).*", ORIGIN_BUNDLED },
	{},
};

enum frame_origin line_origin(const struct frame *frame)
{
	const bool is_python = frame->kind == FRAME_PYTHON;
	const char *name = is_python ? frame->file : frame->function;

	if (!name)
		return ORIGIN_LIBRARY;
	for (const struct origin_rule *rule = is_python ? python_rules : java_rules; rule->glob;
	     rule++)
		if (glob_matches(rule->glob, name))
			return rule->origin;
	return ORIGIN_PROGRAM;
}
