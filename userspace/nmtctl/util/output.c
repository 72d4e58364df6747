// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/output.h"
#include "util/progress.h"

#define DESCRIPTORS "/proc/self/fd/"

/* -o /dev/stdout must add to a log that stdout is redirected to, not replace it. */
static bool is_stream(const struct stat *st, FILE *stream)
{
	struct stat own;

	return !fstat(fileno(stream), &own) && own.st_dev == st->st_dev && own.st_ino == st->st_ino;
}

static int inherit_access(int fd, const struct stat *old)
{
	mode_t mask;

	if (old) {
		if (fchown(fd, old->st_uid, old->st_gid) && errno != EPERM && errno != EINVAL)
			return -1;
		return fchmod(fd, old->st_mode & ACCESSPERMS);
	}
	mask = umask(0);
	umask(mask);
	return fchmod(fd, DEFFILEMODE & ~mask);
}

/* A file with no name goes away with nmtctl, however that ends. It gets one through /proc. */
static int open_unnamed(const char *target)
{
	const char *slash = strrchr(target, '/');
	char *directory = new_string("%.*s.", slash ? (int)(slash + 1 - target) : 0, target);
	int fd = -1;

	if (!access(DESCRIPTORS, X_OK))
		fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	free(directory);
	return fd;
}

static FILE *open_replacement(struct output *output, const struct stat *old)
{
	FILE *file;
	int fd;

	output->target = old ? realpath(output->name, NULL) : strdup(output->name);
	if (!output->target)
		return NULL;
	fd = open_unnamed(output->target);
	/* Some file systems, such as NFS, have no unnamed files. */
	if (fd < 0) {
		output->temporary = new_string("%s.XXXXXX", output->target);
		fd = mkostemp(output->temporary, O_CLOEXEC);
	}
	if (fd < 0)
		return NULL;
	file = inherit_access(fd, old) ? NULL : fdopen(fd, "w");
	if (!file) {
		if (output->temporary)
			unlink(output->temporary);
		close(fd);
	}
	return file;
}

/* A link cannot replace a file, so the name is a temporary one, which the inode makes unique. */
static bool give_name(struct output *output)
{
	int fd = fileno(output->file);
	char *source, *name;
	struct stat st;

	if (fstat(fd, &st))
		return false;
	source = new_string(DESCRIPTORS "%d", fd);
	name = new_string("%s.%jx", output->target, (uintmax_t)st.st_ino);
	if (linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		free(name);
	else
		output->temporary = name;
	free(source);
	return output->temporary;
}

/* Closes the file. No signal but SIGKILL can come between naming it and renaming it. */
static bool replace_target(struct output *output)
{
	sigset_t all, usual;
	bool done;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	done = output->temporary || give_name(output);
	done = !fclose(output->file) && done && !rename(output->temporary, output->target);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return done;
}

static void forget(struct output *output)
{
	free(output->target);
	free(output->temporary);
	*output = (struct output){};
}

static int refuse_path(struct output *output, const char *path)
{
	fail("cannot write %s: %m; name a file in a directory that you can write to", path);
	forget(output);
	return -1;
}

static int open_file(struct output *output, const char *path, FILE *standard)
{
	struct stat st;

	*output = (struct output){ .name = path ?: "the report" };
	if (!path)
		output->file = standard;
	else if (!strcmp(path, "-"))
		output->file = stdout;
	else if (stat(path, &st))
		output->file = errno == ENOENT ? open_replacement(output, NULL) : NULL;
	else if (is_stream(&st, stdout))
		output->file = stdout;
	else if (is_stream(&st, stderr))
		output->file = stderr;
	else if (S_ISREG(st.st_mode))
		output->file = open_replacement(output, &st);
	else
		output->file = fopen(path, "we");
	return output->file ? 0 : refuse_path(output, path);
}

int output_open(struct output *output, const char *path, FILE *standard)
{
	if (open_file(output, path, standard))
		return -1;
	if (output->target)
		progress_step("writing %s", path);
	else
		progress_end();
	return 0;
}

int output_open_unattended(struct output *output, const char *path)
{
	struct stat st;

	*output = (struct output){ .name = path };
	if (!lstat(path, &st) && !S_ISREG(st.st_mode))
		return fail("%s is not a regular file; remove it, or name another", path);
	output->file = open_replacement(output, NULL);
	if (!output->file)
		return refuse_path(output, path);
	progress_step("writing %s", path);
	return 0;
}

int output_close(struct output *output, int status)
{
	bool written = !fflush(output->file) && !ferror(output->file);

	if (!status && written && output->target)
		written = !fsync(fileno(output->file));
	if (!status && written && output->target)
		written = replace_target(output);
	else if (output->file == stdout || output->file == stderr)
		clearerr(output->file);
	else if (fclose(output->file))
		written = false;
	if (!status && !written)
		status = fail("cannot write %s: %m; make room there, or write it elsewhere",
			      output->name);
	if (status && output->temporary)
		unlink(output->temporary);
	forget(output);
	return status;
}

int output_flush(void)
{
	/* A write that failed before this flush has left only the stream's error flag. */
	if (!fflush(stdout) && !ferror(stdout))
		return 0;
	clearerr(stdout);
	return fail("cannot write to standard output: %m");
}

int output_check(const char *path)
{
	struct output output;
	struct stat st;

	/* Closing a FIFO would send its reader away. */
	if (path && !stat(path, &st) && S_ISFIFO(st.st_mode))
		return 0;
	if (open_file(&output, path, stdout))
		return -1;
	output_close(&output, -1);
	return 0;
}
