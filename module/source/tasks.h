/* SPDX-License-Identifier: GPL-2.0 */
/* Following the life of tasks. Each runs in a hook, for any task on the machine. */
#ifndef NMT_SOURCE_TASKS_H
#define NMT_SOURCE_TASKS_H

#include <linux/sched.h>

/* The current task is copying @old, whose mmap lock it holds, to @mm. The fork may yet fail. */
void nmt_task_forking(struct mm_struct *old, struct mm_struct *mm);
/* @child, a thread or a process, is about to run. */
void nmt_task_created(struct task_struct *child);
/* The current task has its new mm, with nothing mapped but a temporary stack. */
void nmt_task_exec(struct file *program);
/* The current task is exiting. */
void nmt_task_exit(void);
/* @mm is being torn down. Its space is still open after an exec, or after a fork that failed. */
void nmt_mm_exit(struct mm_struct *mm);

#endif /* NMT_SOURCE_TASKS_H */
