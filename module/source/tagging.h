/* SPDX-License-Identifier: GPL-2.0 */
/* Setting tags, for root or for the process itself. Both may sleep. */
#ifndef NMT_SOURCE_TAGGING_H
#define NMT_SOURCE_TAGGING_H

#include "target/space.h"

int nmt_tag_range(struct nmt_space *space, const struct nmt_tag_range *request);
/* Sets the tag of the calling thread, which runs in @space. */
int nmt_tag_thread(struct nmt_space *space, const struct nmt_thread_tag *request);

#endif /* NMT_SOURCE_TAGGING_H */
