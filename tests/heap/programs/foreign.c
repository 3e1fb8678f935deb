// SPDX-License-Identifier: GPL-2.0
/* Built with other C libraries. It says that it ran, and becomes the command that follows "then". */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	puts("ran");
	fflush(stdout);
	if (argc < 3 || strcmp(argv[1], "then") != 0)
		return 0;
	execv(argv[2], argv + 2);
	return 1;
}
