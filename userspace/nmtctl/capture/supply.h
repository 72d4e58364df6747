/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving the module the unwind tables that it wants, and filling the symbol cache on the way. */
#ifndef NMTCTL_SUPPLY_H
#define NMTCTL_SUPPLY_H

#include <stdbool.h>

#include <libnmt.h>

/* Supply every table that is wanted now. */
void supply_tables(struct nmt *nmt);

/* Tell the module that this handle will supply tables soon, so that it need not run the helper. */
void promise_tables(struct nmt *nmt);

/* Supply tables until none is wanted, but begin no further round after @seconds. */
void supply_until_done(struct nmt *nmt, unsigned int seconds);

/* Whether this process can start the sandboxed children that supplying needs. */
bool supply_can_work(void);

/* supply_tables() as a standing service: waits up to @timeout_ms, or for a signal, if none is wanted. */
void serve_tables(struct nmt *nmt, unsigned int timeout_ms);

/* Supply the tables of a program that is about to run, its interpreter and the C library. */
void supply_program(struct nmt *nmt, const char *path);
/* The same for the sampler, through process @id, which is about to call exec. */
void supply_sampler(struct nmt *nmt, uint64_t id);

#endif
