// SPDX-License-Identifier: LGPL-2.1-or-later
#include "native.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../hash.h"

#define WORD sizeof(uintptr_t)
#define CHUNK_FLAGS 7
#define CHUNK_ALIGNMENT 16
#define LEAST_CHUNK_BYTES 32
#define LARGEST_CHUNK_BYTES 65536
#define MOST_BASES 8
#define NAME_WORDS 8

/* A std::type_info, as the Itanium C++ ABI has it. */
enum {
	INFO_NAME = 1,
	INFO_ONLY_BASE,
	INFO_FIRST_OF_BASES,
	INFO_WORDS
};

/* Some containers refuse process_vm_readv(). */
static long read_through_proc(uintptr_t address, void *out, size_t bytes)
{
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
	long got;

	if (fd < 0)
		return -1;
	got = syscall(SYS_pread64, fd, out, bytes, address);
	syscall(SYS_close, fd);
	return got;
}

size_t native_read(uintptr_t address, uintptr_t *words, size_t count)
{
	struct iovec to = { words, count * WORD }, from = { (void *)address, count * WORD };
	long got;

	memset(words, 0, count * WORD);
	if (!may_be_pointer(address))
		return 0;
	got = process_vm_readv(gettid(), &to, 1, &from, 1, 0);
	if (got < 0 && errno != EFAULT)
		got = read_through_proc(address, words, count * WORD);
	return got < 0 ? 0 : got / WORD;
}

size_t native_block_words(uintptr_t address)
{
	uintptr_t bytes;

	native_read(address - WORD, &bytes, 1);
	bytes &= ~(uintptr_t)CHUNK_FLAGS;
	if (bytes % CHUNK_ALIGNMENT || bytes < LEAST_CHUNK_BYTES || bytes > LARGEST_CHUNK_BYTES)
		return 0;
	return bytes / WORD - 1;
}

static unsigned int find_name(uintptr_t address, const char *const *names, unsigned int count)
{
	uintptr_t words[NAME_WORDS + 1] = { 0 };
	const char *name = (const char *)words + address % WORD;

	native_read(address - address % WORD, words, NAME_WORDS);
	for (unsigned int i = 1; i < count; i++)
		if (!strcmp(name, names[i]))
			return i;
	return 0;
}

static unsigned int find_class(uintptr_t vtable, const char *const *names, unsigned int count)
{
	uintptr_t address, info[INFO_WORDS];
	unsigned int found = 0;

	native_read(vtable - WORD, &address, 1);
	for (int i = 0; i < MOST_BASES && !found && native_read(address, info, INFO_WORDS); i++) {
		struct dl_find_object module;

		found = find_name(info[INFO_NAME], names, count);
		address = info[INFO_ONLY_BASE];
		if (_dl_find_object((void *)address, &module))
			address = info[INFO_FIRST_OF_BASES];
	}
	return found;
}

unsigned int native_class(struct index *cache, uintptr_t vtable, const char *const *names,
			  unsigned int count)
{
	uint32_t known = index_find(cache, hash_add(0, vtable));
	struct dl_find_object module;

	if (known)
		return known - 1;
	if (!may_be_pointer(vtable) || _dl_find_object((void *)vtable, &module))
		return 0;
	known = find_class(vtable, names, count);
	index_add(cache, hash_add(0, vtable), known + 1);
	return known;
}
