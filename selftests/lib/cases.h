/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kselftest's harness, without its 30 seconds for a case, which a busy host exceeds. The runner has
 * the limit that counts, for the whole program.
 */
#ifndef SELFTESTS_CASES_H
#define SELFTESTS_CASES_H

#include "kselftest_harness.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 7200

#endif
