// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "number.h"

/* As the kernel has them. */
#define MOST_INTERPRETERS 5
#define SCRIPT_HEAD_BYTES 256

/* The sampler calls _dl_find_object(), and from 2.38 on the headers choose new symbols too. */
#define LEAST_GLIBC_MINOR (__GLIBC_MINOR__ < 38 ? 35 : __GLIBC_MINOR__)

/* What glibc's loader prints for --version, which it has had since 2.33. */
#define GLIBC_RELEASE " release version 2."

/* The linker's name for the header of the file that this code is in. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static bool is_executable(const char *path, struct stat *status)
{
	return !stat(path, status) && S_ISREG(status->st_mode) && !access(path, X_OK);
}

static bool join(struct program *program, const char *directory, size_t length, const char *name)
{
	char *end = program->path;

	if (length + strlen(name) + 1 >= sizeof(program->path))
		return false;
	end = mempcpy(end, directory, length);
	if (length && *name)
		*end++ = '/';
	memcpy(end, name, strlen(name) + 1);
	return true;
}

bool program_search(struct program *program, const char *name)
{
	const char *search = strchr(name, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin";
	struct stat status;

	do {
		size_t length = strcspn(search, ":");

		if (join(program, search, length, name) && is_executable(program->path, &status))
			return true;
		search += length;
	} while (*search++);
	return false;
}

/* A report is to name the file, if that still has a name. */
static void resolve_descriptor(struct program *program)
{
	ssize_t length = readlink(program->path, program->buffer, PATH_MAX - 1);
	struct stat status;

	program->buffer[length > 0 ? length : 0] = '\0';
	if (is_executable(program->buffer, &status))
		join(program, "", 0, program->buffer);
}

bool program_locate(struct program *program, int directory, const char *name)
{
	char *end = program->buffer;

	if (directory != AT_FDCWD && *name != '/')
		end = append_number(stpcpy(end, "/proc/self/fd/"), directory);
	if (!join(program, program->buffer, end - program->buffer, name))
		return false;
	if (!*name)
		resolve_descriptor(program);
	return true;
}

static int open_to_read(const char *path)
{
	return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Reads less than @size, and fills the rest of @buffer with zeros. */
static void read_text(int fd, char *buffer, size_t size, off_t offset)
{
	memset(buffer, 0, size);
	syscall(SYS_pread64, fd, buffer, size - 1, offset);
}

static bool has_text(const char *image, size_t size, const char *text)
{
	return memmem(image, size, text, strlen(text));
}

static enum obstacle judge_loader(const char *image, size_t size)
{
	const char *minor = memmem(image, size - 2, GLIBC_RELEASE, strlen(GLIBC_RELEASE));

	if (minor) {
		minor += strlen(GLIBC_RELEASE);
		if ((minor[0] - '0') * 10 + minor[1] - '0' >= LEAST_GLIBC_MINOR)
			return OBSTACLE_NONE;
	}
	if (has_text(image, size, "GLIBC_PRIVATE"))
		return OBSTACLE_OLD_GLIBC;
	return has_text(image, size, "musl libc") ? OBSTACLE_MUSL : OBSTACLE_OTHER_LIBC;
}

/* A loader comes with its C library, and so tells which one the program will get. */
static enum obstacle check_loader(const char *path)
{
	enum obstacle obstacle = OBSTACLE_NONE;
	struct stat status;
	void *image;
	int fd;

	if (!is_executable(path, &status) || (size_t)status.st_size < sizeof(__ehdr_start))
		return obstacle;
	fd = open_to_read(path);
	if (fd < 0)
		return obstacle;
	image = (void *)syscall(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0L);
	syscall(SYS_close, fd);
	if (image != MAP_FAILED) {
		obstacle = judge_loader(image, status.st_size);
		syscall(SYS_munmap, image, status.st_size);
	}
	return obstacle;
}

/* The buffer has the head of the file. */
static enum obstacle check_elf(struct program *program, int fd)
{
	const char *name = basename(program->path);
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	memcpy(&header, program->buffer, sizeof(header));
	if (header.e_ident[EI_CLASS] == ELFCLASS32 && sizeof(void *) == 8)
		return OBSTACLE_32_BIT;
	if (header.e_machine != __ehdr_start.e_machine)
		return OBSTACLE_OTHER_MACHINE;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (syscall(SYS_pread64, fd, &segment, sizeof(segment),
			    header.e_phoff + i * sizeof(segment)) != sizeof(segment))
			return OBSTACLE_NONE;
		if (segment.p_type == PT_INTERP) {
			read_text(fd, program->buffer, PATH_MAX, (off_t)segment.p_offset);
			return check_loader(program->buffer);
		}
	}
	/* A loader can be run as a command, with the program for its argument. */
	if (!strncmp(name, "ld", 2) && strstr(name, ".so"))
		return check_loader(program->path);
	return OBSTACLE_STATIC;
}

static enum obstacle check_privileges(const char *path, const struct stat *status)
{
	if (((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
	    ((status->st_mode & S_ISGID) && status->st_gid != getgid()))
		return OBSTACLE_SETUID;
	if (getuid() && getxattr(path, "security.capability", NULL, 0) > 0)
		return OBSTACLE_CAPABILITIES;
	return OBSTACLE_NONE;
}

/* The buffer has the head of the file. */
static bool follow_script(struct program *program)
{
	char *interpreter = program->buffer + 2;

	if (strncmp(program->buffer, "#!", 2) != 0)
		return false;
	interpreter += strspn(interpreter, " \t");
	return join(program, interpreter, strcspn(interpreter, " \t\n"), "");
}

enum obstacle program_obstacle(struct program *program)
{
	struct stat status;

	for (int i = 0; i <= MOST_INTERPRETERS && is_executable(program->path, &status); i++) {
		enum obstacle obstacle = OBSTACLE_NONE;
		int fd = open_to_read(program->path);
		bool is_script;

		if (fd < 0)
			return check_privileges(program->path, &status);
		read_text(fd, program->buffer, SCRIPT_HEAD_BYTES + 1, 0);
		is_script = follow_script(program);
		if (!strncmp(program->buffer, ELFMAG, SELFMAG))
			obstacle = check_elf(program, fd) ?:
							    check_privileges(program->path, &status);
		syscall(SYS_close, fd);
		if (!is_script)
			return obstacle;
	}
	return OBSTACLE_NONE;
}

const char *obstacle_text(enum obstacle obstacle)
{
	static const char *const texts[] = {
		[OBSTACLE_STATIC] = "is linked statically",
		[OBSTACLE_SETUID] = "is setuid or setgid",
		[OBSTACLE_CAPABILITIES] = "has file capabilities",
		[OBSTACLE_MUSL] = "uses musl and not glibc",
		[OBSTACLE_OTHER_LIBC] = "uses another C library than glibc",
		[OBSTACLE_OLD_GLIBC] = "uses a glibc that is too old",
		[OBSTACLE_32_BIT] = "is a 32-bit program",
		[OBSTACLE_OTHER_MACHINE] = "is built for another processor",
	};

	return texts[obstacle];
}
