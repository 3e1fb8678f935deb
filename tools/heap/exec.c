// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps the sampler in the programs that this one starts, also if it gives them an environment of
 * its own making. This runs in the children of vfork(), so it does not allocate.
 */
#include "exec.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "environment.h"
#include "module.h"
#include "scratch.h"
#include "tracker.h"

static const char *library;

static struct {
	typeof(execve) *execve, *execvpe;
	typeof(fexecve) *fexecve;
	typeof(execveat) *execveat;
	typeof(posix_spawn) *posix_spawn, *posix_spawnp;
	void (*exit_now)(int status);
} real;

__attribute__((constructor)) static void look_up(void)
{
	if (real.exit_now)
		return;
	real.execve = dlsym(RTLD_NEXT, "execve");
	real.execvpe = dlsym(RTLD_NEXT, "execvpe");
	real.fexecve = dlsym(RTLD_NEXT, "fexecve");
	real.execveat = dlsym(RTLD_NEXT, "execveat");
	real.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
	real.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
	real.exit_now = dlsym(RTLD_NEXT, "_exit");
}

void exec_prepare(char **argv)
{
	Dl_info info;

	if (!dladdr(&real, &info))
		return;
	library = info.dli_fname;
	environment_hide(argv, library);
}

const char *exec_library_path(void)
{
	return library ?: "";
}

/* What to call, and with what. */
struct launch {
	enum {
		BY_PATH,
		BY_SEARCH,
		BY_DESCRIPTOR,
		BY_DIRECTORY,
		SPAWN,
		SPAWN_BY_SEARCH
	} way;
	const char *path;
	char *const *argv;
	int fd, flags;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static int replace_program(const struct launch *launch, char *const *variables)
{
	tracker_set_ending(ENDING_EXEC);
	if (launch->way == BY_DESCRIPTOR)
		real.fexecve(launch->fd, launch->argv, variables);
	else if (launch->way == BY_DIRECTORY)
		real.execveat(launch->fd, launch->path, launch->argv, variables, launch->flags);
	else
		(launch->way == BY_PATH ? real.execve : real.execvpe)(launch->path, launch->argv,
								      variables);
	tracker_set_ending(ENDING_NONE);
	return -1;
}

static int launch_as_is(const struct launch *launch, char *const *variables)
{
	if (launch->way < SPAWN)
		return replace_program(launch, variables);
	return (launch->way == SPAWN ? real.posix_spawn :
				       real.posix_spawnp)(launch->pid, launch->path,
							  launch->actions, launch->attributes,
							  launch->argv, variables);
}

static bool find_program(const struct launch *launch, struct program *program)
{
	if (launch->way == BY_DESCRIPTOR)
		return program_locate(program, launch->fd, "");
	if (!launch->path)
		return false;
	if (launch->way == BY_SEARCH || launch->way == SPAWN_BY_SEARCH)
		return program_search(program, launch->path);
	return program_locate(program, launch->way == BY_DIRECTORY ? launch->fd : AT_FDCWD,
			      launch->path);
}

static int launch_tracked(struct launch launch, char *const *variables)
{
	struct environment old = environment_survey(variables);
	int result, saved_errno = errno;
	struct {
		struct program program;
		char *room[];
	} *work = scratch_take_for_exec(sizeof(*work) + environment_size(&old));

	if (work) {
		environment_copy(&old, work->room);
		variables = environment_rewrite(
			&old, find_program(&launch, &work->program) ? &work->program : NULL,
			work->room);
	}
	look_up();
	errno = saved_errno;
	result = launch_as_is(&launch, variables);
	if (work)
		scratch_give_back(work);
	return result;
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return launch_tracked((struct launch){ .way = BY_PATH, .path = path, .argv = argv }, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return launch_tracked((struct launch){ .way = BY_SEARCH, .path = file, .argv = argv },
			      envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
	return execve(path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return execvpe(file, argv, environ);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	return launch_tracked((struct launch){ .way = BY_DESCRIPTOR, .fd = fd, .argv = argv },
			      envp);
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	return launch_tracked(
		(struct launch){
			.way = BY_DIRECTORY, .fd = fd, .path = path, .argv = argv, .flags = flags },
		envp);
}

static size_t count_arguments(const char *first, va_list rest)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, rest);
	for (const char *argument = first; argument; argument = va_arg(copy, const char *))
		count++;
	va_end(copy);
	return count;
}

static int exec_list(typeof(execve) *exec, const char *path, const char *first, va_list rest,
		     bool has_environment)
{
	size_t count = count_arguments(first, rest);
	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return exec(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                       \
	EXPORT int name(const char *path, const char *arg, ...)             \
	{                                                                   \
		va_list rest;                                               \
		int result;                                                 \
                                                                            \
		va_start(rest, arg);                                        \
		result = exec_list(exec, path, arg, rest, has_environment); \
		va_end(rest);                                               \
		return result;                                              \
	}

DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)

#define DEFINE_SPAWN(name, how)                                                                  \
	EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
			const posix_spawnattr_t *attributes, char *const argv[],                 \
			char *const envp[])                                                      \
	{                                                                                        \
		return launch_tracked((struct launch){ how, path, argv, .pid = pid,              \
						       .actions = actions,                       \
						       .attributes = attributes },               \
				      envp);                                                     \
	}

DEFINE_SPAWN(posix_spawn, SPAWN)
DEFINE_SPAWN(posix_spawnp, SPAWN_BY_SEARCH)

/* So end the children of multiprocessing, and they too have torn their work down by then. */
EXPORT void _exit(int status)
{
	look_up();
	tracker_set_ending(ENDING_EXIT_NOW);
	real.exit_now(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}
