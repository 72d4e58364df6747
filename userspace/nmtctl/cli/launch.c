// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <paths.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/launch.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/units.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const int passed_on[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
				 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };
static volatile sig_atomic_t recipient, sender;

char *find_program(const char *name)
{
	const char *list = getenv("PATH") ?: _PATH_DEFPATH;

	if (strchr(name, '/'))
		return must(strdup(name));
	do {
		int length = (int)strcspn(list, ":");
		char *path = new_string("%.*s%s%s", length, list, length ? "/" : "", name);

		if (!access(path, X_OK))
			return path;
		free(path);
		list += length;
	} while (*list++);
	return NULL;
}

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	uint64_t uid;

	if (!user && parse_count(name, &uid) && uid < UINT_MAX)
		user = getpwuid(uid);
	if (!user)
		fail("there is no user '%s'; give a name or number that `getent passwd` lists",
		     name);
	return user;
}

static int become_user(const struct passwd *user)
{
	if (initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) || setuid(user->pw_uid))
		return fail(
			"cannot become %s: %m; nmtctl needs CAP_SETUID and CAP_SETGID for --user",
			user->pw_name);
	setenv("HOME", user->pw_dir, true);
	setenv("USER", user->pw_name, true);
	setenv("LOGNAME", user->pw_name, true);
	return 0;
}

static _Noreturn void be_child(int channel, char **words, const struct passwd *user)
{
	int status = EXIT_CANNOT_RUN;
	char go;

	if (!user || !become_user(user)) {
		if (read(channel, &go, 1) != 1)
			_exit(EXIT_FAILURE);
		execvp(words[0], words);
		if (errno == ENOENT)
			status = EXIT_NOT_FOUND;
		fail("cannot run %s: %m; check its name, its mode and PATH", words[0]);
	}
	send(channel, "", 1, MSG_NOSIGNAL);
	_exit(status);
}

static int fork_child(struct launch *launch, const struct options *options,
		      const struct passwd *user)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail("cannot start the command: %m; raise `ulimit -n`");
	*launch = (struct launch){ fork(), ends[0] };
	if (!launch->pid) {
		close(ends[0]);
		signal(SIGCHLD, inherited);
		be_child(ends[1], options->args, user);
	}
	close(ends[1]);
	if (launch->pid < 0)
		return fail(
			"cannot start the command: %m; free memory, or raise the limit on processes");
	return 0;
}

int launch_prepare(struct launch *launch, const struct options *options)
{
	const struct passwd *user = options->user ? find_user(options->user) : NULL;

	return options->user && !user ? -1 : fork_child(launch, options, user);
}

void launch_cancel(struct launch *launch)
{
	close(launch->channel);
	waitpid(launch->pid, NULL, 0);
}

/* The terminal has sent its signals to the command too, but a hangup only to the session's leader. */
static void pass_on(int number, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (number != SIGCHLD && recipient && sender == getpid() && info->si_pid != recipient &&
	    (info->si_code != SI_KERNEL || number == SIGALRM ||
	     (number == SIGHUP && getsid(0) == getpid())))
		kill(recipient, number);
	errno = saved;
}

static void catch_signals(void)
{
	const struct sigaction action = { .sa_sigaction = pass_on,
					  .sa_flags = SA_SIGINFO | SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(passed_on); i++)
		sigaction(passed_on[i], &action, NULL);
	/* Only to end a wait in the module. */
	sigaction(SIGCHLD, &action, NULL);
}

bool launch_start(struct launch *launch)
{
	bool started;
	char byte;

	recipient = launch->pid;
	/* The children that read files inherit the handler. */
	sender = getpid();
	catch_signals();
	send(launch->channel, "", 1, MSG_NOSIGNAL);
	started = read(launch->channel, &byte, 1) != 1;
	close(launch->channel);
	return started;
}

bool launch_ended(struct launch *launch, bool wait, int *status)
{
	if (!waitpid(launch->pid, status, wait ? 0 : WNOHANG))
		return false;
	recipient = 0;
	return true;
}

int launch_exit_status(int status)
{
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	fflush(NULL);
	/* The command's core file must not be replaced by one of nmtctl. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
