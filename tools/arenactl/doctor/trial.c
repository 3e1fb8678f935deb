// SPDX-License-Identifier: GPL-2.0
/* What a job would meet, found out with an arena that ends with this process. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <objarena.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "doctor/finding.h"
#include "kernel/query.h"
#include "lib/device.h"
#include "lib/spill_file.h"
#include "print/text.h"

#define HUGE_PAGE_SIZE OBJARENA_ALIGN_MAX
#define SLOWER "so first touches and mappings of large blocks are slower"

static struct objarena_info info_of(struct objarena *arena)
{
	struct objarena_info info = { .size = sizeof(info) };

	objarena_get_info(arena, &info);
	return info;
}

struct finding check_arena(struct examination *examination)
{
	const struct objarena_options options = {
		.size = sizeof(options),
		.flags = OBJARENA_OPEN_EXCLUSIVE | OBJARENA_OPEN_NO_SPILL,
	};

	if (!examination->device_opens)
		return found(OUTCOME_SKIPPED, "needs " OBJARENA_DEVICE, NULL);
	examination->trial = objarena_open(textf("doctor-%" PRIx64, wall_clock_ns()), &options);
	if (!examination->trial)
		return from_error(OUTCOME_PROBLEM, objarena_last_error());
	return found(OUTCOME_OK,
		     textf("a new one gets a budget of %s",
			   size_text(info_of(examination->trial).budget)),
		     NULL);
}

static int offer_to_module(struct objarena *trial, int spill_fd)
{
	struct objarena_ioc_settings settings = {
		.size = sizeof(settings),
		.flags = OBJARENA_IOC_SET_SPILL_FILE,
		.spill_fd = spill_fd,
	};
	struct objarena_ioc_set request = {
		.size = sizeof(request),
		.address.id = info_of(trial).id,
		.settings = (uintptr_t)&settings,
	};
	int device = oa_device_open(), err;

	if (device < 0)
		return device;
	err = oa_device_call(device, OBJARENA_IOC_SET, &request);
	oa_device_close(device);
	return err;
}

/* Without the module only the filesystem's kind can be told, and not what is beneath an overlay. */
static int judge_filesystem(int spill_fd)
{
	struct statfs filesystem;

	if (fstatfs(spill_fd, &filesystem))
		return -errno;
	if (filesystem.f_type == EXT4_SUPER_MAGIC || filesystem.f_type == XFS_SUPER_MAGIC ||
	    filesystem.f_type == OVERLAYFS_SUPER_MAGIC)
		return 0;
	return -EMEDIUMTYPE;
}

static int try_spill_file(const struct examination *examination, const char *directory)
{
	int fd = oa_spill_file_open(directory), err;

	if (fd < 0)
		return fd;
	err = examination->trial ? offer_to_module(examination->trial, fd) : judge_filesystem(fd);
	close(fd);
	return err;
}

static struct finding judge_room(const struct examination *examination, const char *directory)
{
	uint64_t available, reserve;
	struct statvfs disk;

	if (statvfs(directory, &disk))
		return found(OUTCOME_WARNING,
			     textf("cannot tell the room in %s: %s", escaped(directory),
				   strerror(errno)),
			     "choose another directory");
	available = (uint64_t)disk.f_bavail * disk.f_frsize;
	reserve = (uint64_t)disk.f_blocks * disk.f_frsize / OBJARENA_AUTO_QUOTA_DIVISOR;
	if (available <= reserve)
		return found(OUTCOME_WARNING,
			     textf("%s has %s free, under the fifth of its disk that spill leaves",
				   escaped(directory), size_text(available)),
			     "free some space, set OBJARENA_SPILL_DIR to another disk, or give the "
			     "arena a spill quota in bytes");
	return found(OUTCOME_OK,
		     textf("%s has room for %s%s", escaped(directory),
			   size_text(available - reserve),
			   examination->trial ? "" : "; only the module can test its direct I/O"),
		     NULL);
}

struct finding check_spill_directory(struct examination *examination)
{
	const char *named = examination->spill_dir ?: getenv("OBJARENA_SPILL_DIR") ?: "";
	const char *directory = *named ? named : OA_DEFAULT_SPILL_DIR;
	int err = try_spill_file(examination, directory);
	struct finding finding;
	char sentence[1024];

	if (!err)
		return judge_room(examination, directory);
	/* A directory that was asked for keeps an arena from being made; the default does not. */
	finding = from_error(*named ? OUTCOME_PROBLEM : OUTCOME_WARNING,
			     oa_spill_file_explain(sentence, sizeof(sentence), directory, -err));
	if (!*named)
		finding.remedy = textf("%s, and name it in OBJARENA_SPILL_DIR", finding.remedy);
	return finding;
}

static uint64_t mapped_huge(struct pool *pool)
{
	uint64_t bytes = 0;

	find_number(read_kernel_file(pool, "/proc/self/smaps_rollup"), "FilePmdMapped:", &bytes);
	return bytes;
}

/* With pages of 16 KiB or 64 KiB, a huge one is larger than any folio of an arena. */
static uint64_t kernels_huge_page_size(struct pool *pool)
{
	char *text = read_kernel_file(pool, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");

	return text ? strtoull(text, NULL, 10) : HUGE_PAGE_SIZE;
}

/* What /sys says of transparent huge pages decides little for an arena, so this maps one. */
struct finding check_huge_pages(struct examination *examination)
{
	uint64_t before = mapped_huge(examination->pool);
	uint64_t size = kernels_huge_page_size(examination->pool);
	volatile char *block;

	if (access("/sys/kernel/mm/transparent_hugepage", F_OK) && !access("/sys/kernel/mm", F_OK))
		return found(OUTCOME_WARNING, "this kernel has none, " SLOWER,
			     "boot a kernel with CONFIG_TRANSPARENT_HUGEPAGE");
	if (size != HUGE_PAGE_SIZE)
		return found(OUTCOME_SKIPPED,
			     textf("this kernel's have %s, and arenas use only those of 2 MiB",
				   size_text(size)),
			     NULL);
	if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) > 0)
		return found(OUTCOME_WARNING, "a parent process has turned them off, " SLOWER,
			     "start the job from one that does not set PR_SET_THP_DISABLE");
	if (!examination->trial)
		return found(OUTCOME_SKIPPED, "needs an arena", NULL);
	block = objarena_alloc(examination->trial, HUGE_PAGE_SIZE);
	if (!block)
		return from_error(OUTCOME_PROBLEM, objarena_last_error());
	(void)*block;
	if (mapped_huge(examination->pool) >= before + HUGE_PAGE_SIZE)
		return found(OUTCOME_OK, "a block of 2 MiB was mapped as one page", NULL);
	return found(OUTCOME_WARNING, "a block of 2 MiB got small pages, " SLOWER,
		     "memory may be fragmented: as root, write 1 to /proc/sys/vm/compact_memory");
}
