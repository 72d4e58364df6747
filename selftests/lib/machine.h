/* SPDX-License-Identifier: GPL-2.0-only */
/* Changes to the guest, which machine_restore() undoes: settings, swap, a cgroup and a trace. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include "basics.h"

#define PARAMETERS "/sys/module/nmt/parameters/"
#define DEBUGFS "/sys/kernel/debug/"
#define CGROUP_NAME "/nmt-test"
#define CGROUP "/sys/fs/cgroup" CGROUP_NAME
#define TRACE "/sys/kernel/tracing/instances/nmt-trace"
#define SECOND_CPU "/sys/devices/system/cpu/cpu1/online"

/* Call this first, in the process that will restore. */
void machine_init(void);
void machine_restore(void);

/* These return 0 or a negative errno. */
int module_load(const char *parameters);
int module_unload(void);
bool module_is_loaded(void);

bool kernel_has_advice(int advice);

void setting_change(const char *path, const char *value);
void parameter_change(const char *name, __u64 value);
void swap_enable(void);
/* Moves the process to CGROUP, which is made if need be. */
void cgroup_enter(pid_t pid);
/* Makes TRACE, an instance of tracefs with no event enabled. */
void trace_create(void);

#endif
