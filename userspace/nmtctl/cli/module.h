/* SPDX-License-Identifier: GPL-2.0-only */
/* Reaching nmt.ko. An int is 0, or -1 after a message. */
#ifndef NMTCTL_MODULE_H
#define NMTCTL_MODULE_H

#include <libnmt.h>
#include <stdbool.h>

#define PARAMETERS "/sys/module/nmt/parameters/"

/* Opens /dev/nmt, loading the module if need be. NULL after a message. */
struct nmt *open_module(void);

/* Says why the module refused to do @what, given the negative errno @err. Returns -1. */
int module_failed(int err, const char *what);
int no_permission(void);

bool module_is_loaded(void);

/* Loads @path, or else $NMT_KO, or else the installed module. @parameters ends in NULL. */
int load_module(const char *path, char **parameters);

/* The file that load_module() would load, to be freed, or NULL after a message. */
char *module_file(const char *path, bool *is_signed);

/* load.c: returns 0 or a negative errno, silently. */
int unload_module(void);

struct kmod_ctx *open_kmod(void);

#endif
