// SPDX-License-Identifier: GPL-2.0
#include "watch/wire.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"

#define LONGEST_VARINT 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

struct input {
	const unsigned char *next, *end;
};

struct decoder {
	struct pool *pool;
	size_t items;
};

void wire_reserve(struct wire *wire, size_t capacity)
{
	if (capacity <= wire->capacity)
		return;
	wire->capacity = MAX(capacity, 2 * wire->capacity);
	wire->bytes = must(realloc(wire->bytes, wire->capacity));
}

static size_t spell_varint(unsigned char *bytes, uint64_t number)
{
	size_t length = 0;

	for (; number >= 0x80; number >>= 7)
		bytes[length++] = number | 0x80;
	bytes[length++] = number;
	return length;
}

static void put_varint(struct wire *wire, uint64_t number)
{
	wire_reserve(wire, wire->length + LONGEST_VARINT);
	wire->length += spell_varint(wire->bytes + wire->length, number);
}

/* Puts the key and the length before what has been appended since @start. */
static void frame_bytes(struct wire *wire, unsigned int id, size_t start)
{
	unsigned char frame[2 * LONGEST_VARINT];
	size_t size = spell_varint(frame, id << 3 | WIRE_BYTES);

	size += spell_varint(frame + size, wire->length - start);
	wire_reserve(wire, wire->length + size);
	memmove(wire->bytes + start + size, wire->bytes + start, wire->length - start);
	memcpy(wire->bytes + start, frame, size);
	wire->length += size;
}

static void put_text(struct wire *wire, unsigned int id, const char *text)
{
	size_t start = wire->length, length = text ? strlen(text) : 0;

	if (!length)
		return;
	wire_reserve(wire, start + length);
	memcpy(wire->bytes + start, text, length);
	wire->length += length;
	frame_bytes(wire, id, start);
}

static void put_number(struct wire *wire, const struct schema_member *member, const void *value)
{
	uint64_t number = member->size == sizeof(bool)	   ? *(const bool *)value :
			  member->size == sizeof(uint32_t) ? *(const uint32_t *)value :
							     *(const uint64_t *)value;

	if (member->type == MEMBER_TIME)
		number /= NS_PER_MS;
	if (number) {
		put_varint(wire, member->id << 3 | WIRE_VARINT);
		put_varint(wire, number);
	}
}

static void put_numbers(struct wire *wire, unsigned int id, const struct numbers *numbers)
{
	size_t start = wire->length;

	for (size_t i = 0; i < numbers->count; i++, wire->items++)
		put_varint(wire, numbers->items[i]);
	if (numbers->count)
		frame_bytes(wire, id, start);
}

static void put_members(struct wire *wire, const struct schema *schema, const char *object,
			size_t most)
{
	schema_for_each(member, schema)
	{
		const void *value = object + member->offset;
		const struct list *list = value;
		size_t start = wire->length;

		if (member->type == MEMBER_TEXT) {
			put_text(wire, member->id, *(const char *const *)value);
		} else if (member->type == MEMBER_NUMBERS) {
			put_numbers(wire, member->id, value);
		} else if (member->type == MEMBER_TEXTS) {
			for (size_t i = 0; i < list->count; i++, wire->items++)
				put_text(wire, member->id, list->items[i]);
		} else if (member->type == MEMBER_STRUCT) {
			put_members(wire, member->schema, value, most);
			if (wire->length > start)
				frame_bytes(wire, member->id, start);
		} else if (member->type == MEMBER_LIST) {
			for (size_t i = 0; i < MIN(list->count, most); i++, wire->items++) {
				start = wire->length;
				put_members(wire, member->schema, list->items[i], most);
				frame_bytes(wire, member->id, start);
			}
		} else {
			put_number(wire, member, value);
		}
	}
}

void wire_encode_as(struct wire *wire, const struct schema *schema, const void *message,
		    size_t most)
{
	wire->length = wire->items = 0;
	put_members(wire, schema, message, most);
}

void wire_encode(struct wire *wire, const struct snapshot *snapshot, size_t most)
{
	wire_encode_as(wire, &snapshot_schema, snapshot, most);
}

static bool take_varint(struct input *input, uint64_t *number)
{
	*number = 0;
	for (int shift = 0; shift < 64 && input->next < input->end; shift += 7) {
		*number |= (uint64_t)(*input->next & 0x7f) << shift;
		if (*input->next++ < 0x80)
			return true;
	}
	return false;
}

/* A field has either a @number or @bytes. */
static bool take_value(struct input *input, uint64_t type, uint64_t *number, struct input *bytes)
{
	uint64_t length = type == WIRE_FIXED64 ? 8 : 4;

	if (type == WIRE_VARINT)
		return take_varint(input, number);
	if (type == WIRE_BYTES ? !take_varint(input, &length) :
				 type != WIRE_FIXED64 && type != WIRE_FIXED32)
		return false;
	if (length > (size_t)(input->end - input->next))
		return false;
	*bytes = (struct input){ input->next, input->next + length };
	input->next += length;
	return true;
}

static void store_number(const struct schema_member *member, void *value, uint64_t number)
{
	if (member->type == MEMBER_TIME)
		*(uint64_t *)value = MIN(number, WIRE_LONGEST_MS) * NS_PER_MS;
	else if (member->size == sizeof(bool))
		*(bool *)value = number;
	else if (member->size == sizeof(uint32_t))
		*(uint32_t *)value = MIN(number, UINT32_MAX);
	else
		*(uint64_t *)value = MIN(number, WIRE_LARGEST_NUMBER);
}

static void empty_texts(const struct schema *schema, char *object)
{
	schema_for_each(member, schema)
	{
		if (member->type == MEMBER_TEXT)
			*(const char **)(object + member->offset) = "";
		else if (member->type == MEMBER_STRUCT)
			empty_texts(member->schema, object + member->offset);
	}
}

static bool take_members(struct decoder *decoder, const struct schema *schema, char *object,
			 struct input input);

static bool store_numbers(struct decoder *decoder, struct numbers *numbers, struct input bytes)
{
	size_t count = 0;

	for (const unsigned char *byte = bytes.next; byte < bytes.end; byte++)
		count += *byte < 0x80;
	decoder->items += count + 1;
	if (decoder->items > WIRE_MOST_ITEMS)
		return false;
	*numbers = (struct numbers){ pool_alloc(decoder->pool, count * sizeof(uint64_t)), count };
	for (size_t i = 0; i < count; i++) {
		if (!take_varint(&bytes, &numbers->items[i]))
			return false;
		numbers->items[i] = MIN(numbers->items[i], WIRE_LARGEST_NUMBER);
	}
	return true;
}

static bool store_bytes(struct decoder *decoder, const struct schema_member *member, void *value,
			struct input bytes)
{
	void *item;

	if (member->type == MEMBER_TEXT) {
		/* Each repetition would take memory, and no limit counts it. */
		if (**(const char **)value || bytes.next == bytes.end || !*bytes.next)
			return true;
		*(const char **)value = pool_strndup(decoder->pool, (const char *)bytes.next,
						     bytes.end - bytes.next);
		return true;
	}
	if (member->type == MEMBER_STRUCT)
		return take_members(decoder, member->schema, value, bytes);
	if (member->type == MEMBER_NUMBERS)
		return store_numbers(decoder, value, bytes);
	if (++decoder->items > WIRE_MOST_ITEMS)
		return false;
	if (member->type == MEMBER_TEXTS) {
		list_append(decoder->pool, value,
			    pool_strndup(decoder->pool, (const char *)bytes.next,
					 bytes.end - bytes.next));
		return true;
	}
	item = pool_alloc(decoder->pool, member->schema->size);
	empty_texts(member->schema, item);
	list_append(decoder->pool, value, item);
	return take_members(decoder, member->schema, item, bytes);
}

static bool take_members(struct decoder *decoder, const struct schema *schema, char *object,
			 struct input input)
{
	while (input.next < input.end) {
		struct input bytes = { 0 };
		uint64_t key, number = 0;

		if (!take_varint(&input, &key) || !take_value(&input, key & 7, &number, &bytes))
			return false;
		schema_for_each(member, schema)
		{
			bool numeric = member->type == MEMBER_NUMBER || member->type == MEMBER_TIME;

			if (member->id != key >> 3)
				continue;
			if ((key & 7) != (numeric ? WIRE_VARINT : WIRE_BYTES))
				return false;
			if (numeric)
				store_number(member, object + member->offset, number);
			else if (!store_bytes(decoder, member, object + member->offset, bytes))
				return false;
			break;
		}
	}
	return true;
}

bool wire_decode_as(const struct wire *wire, struct pool *pool, const struct schema *schema,
		    void *message)
{
	struct input input = { wire->bytes, wire->bytes + wire->length };

	memset(message, 0, schema->size);
	return take_members(&(struct decoder){ .pool = pool }, schema, message, input);
}

bool wire_knows_store(struct store *store)
{
	if (store->limit.kind >= LIMIT_KINDS)
		store->limit = (struct limit){ 0 };
	return store->kind < STORE_KINDS;
}

bool wire_decode(const struct wire *wire, struct pool *pool, struct snapshot *snapshot)
{
	struct store *store;
	struct tally *tally;
	size_t known = 0;

	if (!wire_decode_as(wire, pool, &snapshot_schema, snapshot))
		return false;
	list_for_each(store, &snapshot->stores) {
		if (!wire_knows_store(store))
			continue;
		list_for_each(tally, &store->tallies)
			tally->store = store;
		snapshot->stores.items[known++] = store;
	}
	snapshot->stores.count = known;
	return true;
}
