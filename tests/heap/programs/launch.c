// SPDX-License-Identifier: GPL-2.0
/* Usage: launch WAY PROGRAM. Starts PROGRAM by that call, and ends as it did. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

static int copy_output(const char *command)
{
	FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c) */

	for (int byte; (byte = getc(output)) != EOF;)
		putchar(byte);
	return pclose(output);
}

static int spawn(typeof(posix_spawn) *call, const char *name, char **words)
{
	int status = -1;
	pid_t pid;

	if (!call(&pid, name, NULL, NULL, words, environ))
		waitpid(pid, &status, 0);
	return status;
}

/* Returns a status as from waitpid(), or -1. */
static int launch(const char *way, char *path)
{
	const char *name = basename(path), *directory = strndupa(path, name - path);
	char *words[] = { path, NULL };

	setenv("PATH", directory, 1);
	if (!strcmp(way, "execv"))
		return execv(path, words);
	if (!strcmp(way, "execlp"))
		return execlp(name, name, NULL);
	if (!strcmp(way, "syscall"))
		return (int)syscall(SYS_execve, path, words, environ);
	if (!strcmp(way, "wordexp"))
		return wordexp(path, &(wordexp_t){ 0 }, 0) ? -1 : 0;
	if (!strcmp(way, "fexecve"))
		return fexecve(open(path, O_PATH), words, environ);
	if (!strcmp(way, "execveat"))
		return execveat(open(directory, O_PATH), name, words, environ, 0);
	if (!strcmp(way, "posix_spawn"))
		return spawn(posix_spawn, path, words);
	if (!strcmp(way, "posix_spawnp"))
		return spawn(posix_spawnp, name, words);
	if (!strcmp(way, "system"))
		return system(path); /* NOLINT(cert-env33-c) */
	return strcmp(way, "popen") != 0 ? -1 : copy_output(path);
}

int main(int argc, char **argv)
{
	int status = argc == 3 ? launch(argv[1], argv[2]) : -1;

	return WIFEXITED(status) ? WEXITSTATUS(status) : 100;
}
