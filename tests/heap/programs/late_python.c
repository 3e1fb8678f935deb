// SPDX-License-Identifier: GPL-2.0
/* Loads Python once it runs, as a host of plug-ins does, and is then that Python. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *library = dlopen("libpython3.11.so.1.0", RTLD_NOW | RTLD_GLOBAL);
	int (*python_main)(int argc, char **argv) = library ? dlsym(library, "Py_BytesMain") : 0;

	return python_main ? python_main(argc, argv) : 2;
}
