// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/kernel_file.h"
#include "profile/figure.h"

static int open_formatted(const char *format, va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool kernel_file_read(struct kernel_file *file, const char *format, ...)
{
	ssize_t length = -1;
	va_list args;
	int fd;

	va_start(args, format);
	fd = open_formatted(format, args);
	va_end(args);
	if (fd >= 0) {
		length = read(fd, file->text, sizeof(file->text) - 1);
		close(fd);
	}
	file->length = length < 0 ? 0 : length;
	file->text[file->length] = '\0';
	return length >= 0;
}

FILE *kernel_file_open(const char *format, ...)
{
	va_list args;
	int fd;

	va_start(args, format);
	fd = open_formatted(format, args);
	va_end(args);
	return fd < 0 ? NULL : fdopen(fd, "r");
}

uint64_t kernel_file_number(const struct kernel_file *file, const char *label)
{
	const char *at = strstr(file->text, label);
	uint64_t value;
	char *end;

	while (at && at != file->text && at[-1] != '\n')
		at = strstr(at + 1, label);
	if (!at)
		return UNKNOWN;
	at += strlen(label);
	value = strtoull(at, &end, 10);
	return end == at ? UNKNOWN : value << (strncmp(end, " kB", 3) ? 0 : 10);
}

uint64_t kernel_number(const char *directory, const char *name, const char *label)
{
	struct kernel_file file;

	kernel_file_read(&file, "%s/%s", directory, name);
	return kernel_file_number(&file, label);
}

/* The kernel writes white space and backslashes as a backslash and three octal digits. */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return text;
}

bool mount_entry_next(FILE *mountinfo, struct mount_entry *mount)
{
	while (mountinfo && getline(&mount->line, &mount->size, mountinfo) > 0) {
		char *head = mount->line, *tail = strstr(head, " - "), *fields[5] = {}, *minor;
		unsigned long major;

		for (int i = 0; tail && i < 5; i++)
			fields[i] = strsep(&head, " ");
		if (!fields[4])
			continue;
		major = strtoul(fields[2], &minor, 10);
		mount->device = makedev(major, strtoul(minor + !!*minor, NULL, 10));
		mount->point = unescape(fields[4]);
		tail += strlen(" - ");
		mount->type = strsep(&tail, " ");
		strsep(&tail, " ");
		mount->options = strsep(&tail, "\n") ?: "";
		return true;
	}
	return false;
}
