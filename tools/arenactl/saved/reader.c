// SPDX-License-Identifier: GPL-2.0
#include "saved/reader.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct scan {
	struct saved_file *file;
	uint64_t only;
	struct saved_region *open; /* the one that still lacks data */
	bool skipping; /* the data of a region that is not wanted */
	uint64_t regions_seen;
	bool ended;
};

static uint64_t number_field(const struct fields *fields, enum field_id id)
{
	uint64_t number = 0;

	if (fields->length[id] == sizeof(number))
		memcpy(&number, fields->value[id], sizeof(number));
	return le64toh(number);
}

static const char *text_field(struct pool *pool, const struct fields *fields, enum field_id id)
{
	return fields->value[id] ? pool_strndup(pool, fields->value[id], fields->length[id]) : "";
}

static void close_region(struct scan *scan, enum saved_state state)
{
	if (scan->open)
		scan->open->state = state;
	scan->open = NULL;
}

static void note_damage(struct scan *scan, uint64_t offset, int err)
{
	struct saved_file *file = scan->file;

	if (!file->damaged_places++)
		file->first_damage = offset;
	if (err != -EBADMSG && !file->read_error)
		file->read_error = err;
	close_region(scan, SAVED_DAMAGED);
}

static void take_arena(struct saved_file *file, const struct fields *fields)
{
	struct arena *arena = pool_new(&file->pool, struct arena);

	arena->id = number_field(fields, FIELD_ID);
	arena->name = text_field(&file->pool, fields, FIELD_NAME);
	arena->uid = number_field(fields, FIELD_UID);
	file->arena = arena;
	file->saved_at_ns = number_field(fields, FIELD_SAVED_AT);
}

static const struct site *make_site(struct pool *pool, const struct fields *fields)
{
	struct site *site = pool_new(pool, struct site);

	site->file = text_field(pool, fields, FIELD_FILE);
	site->line = number_field(fields, FIELD_LINE);
	site->function = text_field(pool, fields, FIELD_FUNCTION);
	site->tag = text_field(pool, fields, FIELD_TAG);
	site->stack = text_field(pool, fields, FIELD_STACK);
	site->not_user = number_field(fields, FIELD_NOT_USER);
	return site;
}

static const struct holder *make_owner(struct pool *pool, const struct fields *fields)
{
	struct cgroup *cgroup = pool_new(pool, struct cgroup);
	struct holder *owner = pool_new(pool, struct holder);

	cgroup->path = text_field(pool, fields, FIELD_CGROUP);
	owner->cgroup = cgroup;
	owner->id = number_field(fields, FIELD_OWNER_ID);
	owner->pid = number_field(fields, FIELD_PID);
	owner->uid = number_field(fields, FIELD_UID);
	owner->comm = text_field(pool, fields, FIELD_COMM);
	owner->label = text_field(pool, fields, FIELD_LABEL);
	owner->gone = number_field(fields, FIELD_GONE);
	return owner;
}

static int take_region(struct scan *scan, const struct chunk *chunk, const struct fields *fields)
{
	uint64_t id = number_field(fields, FIELD_ID);
	struct pool *pool = &scan->file->pool;
	struct saved_region *saved;

	if (!id || fields->length[FIELD_BYTES] != sizeof(uint64_t))
		return -EBADMSG;
	scan->regions_seen++;
	scan->skipping = scan->only && scan->only != id;
	if (scan->skipping)
		return 0;

	saved = pool_new(pool, struct saved_region);
	saved->region = (struct region){
		.id = id,
		.bytes = number_field(fields, FIELD_BYTES),
		.slot_size = number_field(fields, FIELD_SLOT_SIZE),
		.age_ns = number_field(fields, FIELD_AGE),
		.spilled = number_field(fields, FIELD_SPILLED),
		.site = make_site(pool, fields),
		.owner = make_owner(pool, fields),
	};
	saved->data_offset = chunk->next;
	list_append(pool, &scan->file->regions, saved);
	scan->open = saved->region.bytes ? saved : NULL;
	return 0;
}

/* Returns how many bytes the chunk has, if they are those of @region from @position; or else 0. */
static size_t next_data(const struct chunk_source *source, const struct chunk *chunk,
			const struct region *region, uint64_t position)
{
	struct data_header header;

	if (chunk->length < sizeof(header))
		return 0;
	memcpy(&header, source->payload, sizeof(header));
	if (le64toh(header.region) != region->id || le64toh(header.position) != position ||
	    chunk->length - sizeof(header) > region->bytes - position)
		return 0;
	return chunk->length - sizeof(header);
}

static int take_data(struct scan *scan, const struct chunk *chunk)
{
	struct saved_region *saved = scan->open;
	size_t length;

	/* After damage, what remains of that region is no news. */
	if (!saved)
		return scan->file->damaged_places ? 0 : -EBADMSG;
	length = next_data(&scan->file->source, chunk, &saved->region, saved->whole_bytes);
	if (!length)
		return -EBADMSG;
	saved->whole_bytes += length;
	if (saved->whole_bytes == saved->region.bytes)
		close_region(scan, SAVED_WHOLE);
	return 0;
}

static int take_fields(struct scan *scan, const struct chunk *chunk)
{
	struct saved_file *file = scan->file;
	struct fields fields;

	if (split_fields(&file->source, chunk, &fields))
		return -EBADMSG;
	if (chunk->type == CHUNK_UNREAD && scan->open &&
	    scan->open->region.id == number_field(&fields, FIELD_ID)) {
		scan->open->reason = text_field(&file->pool, &fields, FIELD_REASON);
		close_region(scan, SAVED_UNREAD);
	}
	if (scan->open)
		note_damage(scan, chunk->offset, -EBADMSG);

	switch (chunk->type) {
	case CHUNK_ARENA:
		take_arena(file, &fields);
		return 0;
	case CHUNK_REGION:
		return take_region(scan, chunk, &fields);
	case CHUNK_END:
		scan->ended = true;
		if (file->damaged_places)
			return 0;
		return number_field(&fields, FIELD_COUNT) == scan->regions_seen ? 0 : -EBADMSG;
	default:
		return 0;
	}
}

static int take_chunk(struct scan *scan, const struct chunk *chunk)
{
	int err;

	if (chunk->type == CHUNK_DATA && scan->skipping)
		return 0;
	err = read_chunk_payload(&scan->file->source, chunk);
	if (err)
		return err;
	if (chunk->type < CHUNK_ARENA || chunk->type > CHUNK_END)
		return chunk->flags & CHUNK_REQUIRED ? -EPROTONOSUPPORT : 0;
	return chunk->type == CHUNK_DATA ? take_data(scan, chunk) : take_fields(scan, chunk);
}

static int scan_chunks(struct saved_file *file, uint64_t only)
{
	struct scan scan = { .file = file, .only = only };
	uint64_t offset = sizeof(struct file_header);

	while (!scan.ended) {
		struct chunk chunk;
		int err = read_chunk_header(&file->source, offset, &chunk);

		if (err == -ENODATA) {
			file->cut = true;
			close_region(&scan, SAVED_CUT);
			return 0;
		}
		if (err)
			chunk.next = find_next_chunk(&file->source, offset);
		else
			err = take_chunk(&scan, &chunk);
		if (err == -EPROTONOSUPPORT)
			return err;
		if (err)
			note_damage(&scan, offset, err);
		offset = chunk.next;
	}
	if (offset < file->source.size)
		note_damage(&scan, offset, -EBADMSG);
	return 0;
}

int saved_open(struct saved_file *file, const char *path, uint64_t only)
{
	struct file_header header;
	struct stat status;
	int err;

	/* O_NONBLOCK, or a FIFO would hang before it can be refused. */
	*file = (struct saved_file){ .source.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
	if (file->source.fd < 0 || fstat(file->source.fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;
	file->source.size = status.st_size;
	file->source.payload = pool_alloc(&file->pool, SAVED_PAYLOAD_MAX);

	err = read_exactly(&file->source, 0, &header, sizeof(header));
	if (err)
		return err == -ENODATA ? -EMEDIUMTYPE : err;
	if (memcmp(header.magic, SAVED_MAGIC, sizeof(header.magic)) != 0 || header.reserved)
		return -EMEDIUMTYPE;
	file->version = le32toh(header.version);
	return file->version == SAVED_VERSION ? scan_chunks(file, only) : -EPROTONOSUPPORT;
}

void saved_close(struct saved_file *file)
{
	if (file->source.fd >= 0)
		close(file->source.fd);
	pool_free(&file->pool);
}

bool saved_is_intact(const struct saved_file *file)
{
	const struct saved_region *saved;

	list_for_each(saved, &file->regions)
		if (saved->state != SAVED_WHOLE)
			return false;
	return !file->cut && !file->damaged_places;
}

int saved_copy(const struct saved_file *file, const struct saved_region *saved, FILE *stream)
{
	const struct chunk_source *source = &file->source;
	struct chunk chunk = { .next = saved->data_offset };

	for (uint64_t position = 0; position < saved->region.bytes;) {
		int err = read_chunk_header(source, chunk.next, &chunk) ?:
				  read_chunk_payload(source, &chunk);
		size_t length;

		if (err)
			return err;
		if (chunk.type != CHUNK_DATA)
			continue;
		length = next_data(source, &chunk, &saved->region, position);
		if (!length)
			return -EBADMSG;
		if (fwrite(source->payload + sizeof(struct data_header), 1, length, stream) !=
		    length)
			return -errno ?: -EIO;
		position += length;
	}
	return 0;
}
