/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frame of a kernel-facing test program. Each TEST_F(nmt, ...) starts with the module loaded,
 * nothing tracked and the device open. Its processes and settings are cleared away afterwards.
 */
#ifndef SELFTESTS_SUITE_H
#define SELFTESTS_SUITE_H

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "cases.h"

#include "machine.h"
#include "target.h"

#define ASSERT_FINE(check) ASSERT_STREQ("", check)
#define ASSERT_EXACT(target) ASSERT_FINE(target_inexact(target, 0))

void suite_begin_case(void);
void suite_end_case(void);
/* Replaces the module by a new one, in which nothing is left of earlier cases. */
void suite_reload(const char *parameters);

FIXTURE(nmt){};

FIXTURE_SETUP(nmt)
{
	suite_begin_case();
}

FIXTURE_TEARDOWN_PARENT(nmt)
{
	suite_end_case();
}

int main(int argc, char **argv)
{
	machine_init();
	return test_harness_run(argc, argv);
}

#endif
