// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a pickle stream and its buffers to the parts of a message. */
#include "message.h"

#define OWN_PART_MIN (64 << 10)

/* Letting other threads run costs more than a shorter copy. */
#define LONG_COPY (256 << 10)

/* A chunk of the stream, or a buffer. */
struct source {
	Py_buffer bytes;
	struct span span;
	bool in_place;
};

static bool add_sources(struct parcel *parcel, PyObject *tuple)
{
	for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
		struct source *source = &parcel->sources[parcel->nr_sources];

		if (PyObject_GetBuffer(PyTuple_GetItem(tuple, i), &source->bytes,
				       PyBUF_ANY_CONTIGUOUS))
			return false;
		source->span = (struct span){ .size = (uint64_t)source->bytes.len };
		source->in_place = false;
		parcel->nr_sources++;
	}
	return true;
}

static bool contains(const struct objarena_block *block, const char *start, size_t size)
{
	size_t offset = (uintptr_t)start - (uintptr_t)block->data;

	return offset < block->size && size <= block->size - offset;
}

/* A copy-on-write view that is unchanged stands for its block, so that passing it on copies nothing. */
static const char *original_of(struct handle *handle, const char *start, size_t size)
{
	const char *shared;
	int differs;

	if (!is_in_private_view(handle, start, size))
		return start;
	shared = shared_address(handle, start);
	if (size >= LONG_COPY)
		WITHOUT_GIL(differs = memcmp(start, shared, size));
	else
		differs = memcmp(start, shared, size);
	return differs ? start : shared;
}

static void leave_in_place(struct parcel *parcel, struct source *source)
{
	size_t part = parcel->nr_parts - 1, size = source->span.size;
	const char *start = original_of(parcel->handle, source->bytes.buf, size);

	while (part && !contains(&parcel->parts[part], start, size))
		part--;
	if (!part) {
		struct objarena_block found;

		if (parcel->nr_parts == OBJARENA_PARTS_MAX ||
		    objarena_lookup(parcel->handle->arena, start, &found) ||
		    !contains(&found, start, size))
			return;
		/* Any of this process's holds will do, and the one found may end meanwhile. */
		found.hold = 0;
		found.flags = OBJARENA_BLOCK_KEEP;
		part = parcel->nr_parts++;
		parcel->parts[part] = found;
	}
	source->span.part = part;
	source->span.offset = (uintptr_t)start - (uintptr_t)parcel->parts[part].data;
	source->in_place = true;
}

/* A lone buffer lives as long as its message, so the head serves it as well as a part would. */
static void choose_parts(struct parcel *parcel, struct source *buffers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (buffers[i].span.size)
			leave_in_place(parcel, &buffers[i]);
	for (size_t i = 0; count > 1 && i < count && parcel->nr_parts < OBJARENA_PARTS_MAX; i++) {
		if (buffers[i].in_place || buffers[i].span.size < OWN_PART_MIN)
			continue;
		buffers[i].span.part = parcel->nr_parts++;
		parcel->parts[buffers[i].span.part].size = buffers[i].span.size;
	}
}

/* Places the stream and the remaining buffers after the tables, and returns the head's size. */
static size_t lay_out_head(struct parcel *parcel, struct head *head)
{
	size_t nr_chunks = parcel->nr_sources - head->nr_buffers;
	size_t end = sizeof(*head) + head->nr_buffers * sizeof(struct span);

	head->stream.offset = end;
	for (size_t i = 0; i < parcel->nr_sources; i++) {
		struct span *span = &parcel->sources[i].span;

		if (span->part)
			continue;
		if (i < nr_chunks)
			head->stream.size += span->size;
		else
			end += -end % ALIGNMENT;
		span->offset = end;
		end += span->size;
	}
	return end;
}

/* Fills in @head, and the size of every part. Allocates nothing in the arena. */
static bool plan(struct parcel *parcel, struct head *head, PyObject *const *args)
{
	PyObject *chunks = args[1], *buffers = args[2];
	size_t nr_chunks = (size_t)PyTuple_Size(chunks);

	memcpy(head->magic, HEAD_MAGIC, sizeof(head->magic));
	head->version = HEAD_VERSION;
	head->kind = (uint16_t)PyLong_AsLong(args[0]);
	head->nr_buffers = (uint64_t)PyTuple_Size(buffers);
	if (PyErr_Occurred())
		return false;

	parcel->sources = PyMem_New(struct source, nr_chunks + head->nr_buffers);
	parcel->parts = PyMem_Calloc(head->nr_buffers + 1, sizeof(*parcel->parts));
	if (!parcel->sources || !parcel->parts) {
		PyErr_NoMemory();
		return false;
	}
	parcel->nr_parts = 1;
	if (!add_sources(parcel, chunks) || !add_sources(parcel, buffers))
		return false;
	choose_parts(parcel, parcel->sources + nr_chunks, head->nr_buffers);
	parcel->parts[0].size = lay_out_head(parcel, head);
	head->nr_parts = (uint32_t)parcel->nr_parts;
	return true;
}

/* Room then comes without anybody's help, so waiting for it is part of the work. */
static bool spills_when_full(struct handle *handle)
{
	struct objarena_info info = { .size = sizeof(info) };

	return !objarena_get_info(handle->arena, &info) && info.when_full == OBJARENA_FULL_SPILL;
}

static bool allocate_parts(struct parcel *parcel, struct wait *wait)
{
	bool timed = wait->timeout_ms != OBJARENA_FOREVER && !spills_when_full(parcel->handle);

	for (size_t i = 0; i < parcel->nr_parts; i++) {
		struct objarena_block *part = &parcel->parts[i];
		struct objarena_alloc_options options = { 0 };

		if (part->flags & OBJARENA_BLOCK_KEEP)
			continue;
		if (!wait_resume(wait))
			return false;
		/* To the library, 0 means the arena's timeout. */
		if (timed)
			options.timeout_ms = wait->timeout_ms ?: 1;
		part->data = allocate(parcel->handle, part->size, options, parcel->caller.site);
		if (!part->data)
			return false;
	}
	return true;
}

static void fill(struct parcel *parcel, const struct head *header)
{
	struct head *head = parcel->parts[0].data;
	size_t nr_chunks = parcel->nr_sources - header->nr_buffers;

	*head = *header;
	for (size_t i = 0; i < parcel->nr_sources; i++) {
		const struct source *source = &parcel->sources[i];

		if (i >= nr_chunks)
			head->buffers[i - nr_chunks] = source->span;
		if (!source->in_place && source->span.size)
			memcpy((char *)parcel->parts[source->span.part].data + source->span.offset,
			       source->bytes.buf, source->span.size);
	}
}

static size_t bytes_to_copy(const struct parcel *parcel)
{
	size_t total = 0;

	for (size_t i = 0; i < parcel->nr_sources; i++)
		total += parcel->sources[i].in_place ? 0 : parcel->sources[i].span.size;
	return total;
}

bool parcel_pack(struct parcel *parcel, struct handle *handle, PyObject *const *args,
		 struct wait *wait)
{
	struct head head = { .carrier = CARRIED_WHOLE };
	struct caller caller;

	*parcel = (struct parcel){ .handle = handle };
	if (!find_caller(&caller))
		return false;
	parcel->caller = caller;
	if (!plan(parcel, &head, args) || !allocate_parts(parcel, wait))
		return false;
	if (bytes_to_copy(parcel) >= LONG_COPY)
		WITHOUT_GIL(fill(parcel, &head));
	else
		fill(parcel, &head);
	return true;
}

void parcel_end(struct parcel *parcel)
{
	for (size_t i = 0; i < parcel->nr_parts; i++)
		if (parcel->parts[i].data && !(parcel->parts[i].flags & OBJARENA_BLOCK_KEEP))
			objarena_release(parcel->handle->arena, parcel->parts[i].data);
	for (size_t i = 0; i < parcel->nr_sources; i++)
		PyBuffer_Release(&parcel->sources[i].bytes);
	PyMem_Free(parcel->parts);
	PyMem_Free(parcel->sources);
	Py_XDECREF(parcel->caller.keeper);
}

PyObject *handle_bytes_in_queue(struct handle *self, PyObject *const *args, Py_ssize_t count)
{
	struct head head = { .carrier = CARRIED_WHOLE };
	struct parcel parcel = { .handle = self };
	bool planned = has_arguments(count, 3) && plan(&parcel, &head, args);
	size_t total = 0;

	for (size_t i = 0; i < parcel.nr_parts; i++)
		total += parcel.parts[i].size;
	parcel_end(&parcel);
	return planned ? PyLong_FromSize_t(total) : NULL;
}
