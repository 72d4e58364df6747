/* SPDX-License-Identifier: GPL-2.0 */
/* Checking, when the module loads, what the compiler cannot know about the running kernel. */
#ifndef NMT_SOURCE_HOOK_CHECK_H
#define NMT_SOURCE_HOOK_CHECK_H

/* Hooks unmap_vmas() at @site for a moment. Returns -EPROTO if its arguments are not as expected. */
int nmt_check_unmap_hook(unsigned long site);

#endif /* NMT_SOURCE_HOOK_CHECK_H */
