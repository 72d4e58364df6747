// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/resource.h>

#include "device.h"
#include "machine.h"

void suite_begin_case(void)
{
	MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){}));
	if (!module_is_loaded())
		MUST(module_load(""));
	MUST(device_open());
}

void suite_reload(const char *parameters)
{
	device_close();
	INSIST(EVENTUALLY(!module_unload()));
	MUST(module_load(parameters));
	MUST(device_open());
}

/* Runs in the leader of the case's process group. */
void suite_end_case(void)
{
	const pid_t group = getpid();

	INSIST(group == getpgrp());
	MUST(setpgid(0, getpgid(getppid())));
	INSIST(EVENTUALLY(kill(-group, SIGKILL)));
	if (module_is_loaded()) {
		MUST(device_open());
		/* A helper would supply the next case's tables behind its back. */
		name_helper(NULL);
		detach_all();
		device_close();
	}
	machine_restore();
}
