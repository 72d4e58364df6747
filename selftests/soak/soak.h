/* SPDX-License-Identifier: GPL-2.0-only */
/* The activities that are too heavy for the storms of ../stress. */
#ifndef SELFTESTS_SOAK_H
#define SELFTESTS_SOAK_H

#include "storm.h"

/* Its one process leaks until it is killed, again and again. */
#define SERVICE_NAME "/nmt-service"
#define SERVICE "/sys/fs/cgroup" SERVICE_NAME
/* nmtctl's default. A standing cgroup refuses a second one. */
#define SERVICE_INTERVAL (512 * KIB)

/* features.c */
extern const struct activity spiking, serving, helping;
/* residents.c */
extern const struct activity redirecting, probing, running_python, running_java, running_go;
/* commands.c */
extern const struct activity running_nmtctl, ranking, recording, proving;

#endif
