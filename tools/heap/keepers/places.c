// SPDX-License-Identifier: LGPL-2.1-or-later
#include "places.h"

#include <string.h>

#define MOST_SUBSCRIPTS 6
#define MOST_NAMED_KEYS 32
#define KEY_SIZE 48

/* What is being named: @thing, and then the subscripts in @rest. */
struct naming {
	const py_object *thing;
	char rest[PATH_SIZE];
	struct place *place;
};

static bool is_function(const py_object *object)
{
	return object && object->type == py.PyFunction_Type;
}

static bool has_globals(const py_object *function, const py_object *dict)
{
	return is_function(function) && AT(py_object *, function, FUNCTION_GLOBALS) == dict;
}

bool is_namespace(const struct walk *walk, uint32_t link)
{
	const py_object *dict = link_object(walk, link);
	const py_object *owner = link_object(walk, link_at(walk, link).parent);

	if (!link_at(walk, link).parent)
		return true;
	return is_dict(dict) && owner && (has_globals(owner, dict) || instance_dict(owner) == dict);
}

const char *link_type_name(const struct walk *walk, uint32_t link)
{
	if (link_object(walk, link))
		return type_name(link_object(walk, link)->type);
	return link_at(walk, link).kind == LINK_FRAME ? "frame" : "autograd graph";
}

static struct name module_name(const py_object *globals)
{
	const py_object *name = dict_value(globals, "__name__"), *file;
	struct name path, script;
	const char *base;
	size_t length;

	if (!str_is(name, "__main__") && !str_is(name, "__mp_main__"))
		return is_str(name) ? name_from(name) : (struct name){ "" };

	/* A script's __file__ is deleted when it ends. */
	file = attribute_value(dict_value(globals, "__loader__"), "path");
	if (!is_str(file))
		file = dict_value(globals, "__file__");
	path = name_from(is_str(file) ? file : name);
	base = strrchr(path.text, '/') ? strrchr(path.text, '/') + 1 : path.text;
	length = strlen(base);
	if (length > 3 && !strcmp(base + length - 3, ".py"))
		length -= 3;
	format_text(script.text, sizeof(script.text), "%.*s", (int)length, base);
	return script;
}

static void name_member(struct naming *naming, const char *owner, struct name name)
{
	naming->place->variable = name;
	format_text(naming->place->path, PATH_SIZE, "%s%s%s%s", owner, *owner ? "." : "", name.text,
		    naming->rest);
}

static void name_local(struct naming *naming, const py_object *code, const py_object *name)
{
	naming->place->variable = name_from(name);
	format_text(naming->place->path, PATH_SIZE, "%s%s in %s()", naming->place->variable.text,
		    naming->rest, function_name(code).text);
}

static void name_attribute(struct naming *naming, const py_object *owner, struct name name)
{
	if (type_has(owner->type, TYPE_IS_TYPE)) {
		name_member(naming, type_name(owner), name);
	} else if (is_function(owner)) {
		name_member(naming, name_from(AT(py_object *, owner, FUNCTION_NAME)).text, name);
	} else if (is_module(owner)) {
		name_member(naming, module_name(instance_dict(owner)).text, name);
	} else {
		name_member(naming, type_name(owner->type), name);
		naming->place->owner = *naming->rest ? NULL : owner;
	}
}

static const py_object *variable_name(const py_object *code, size_t index)
{
	const py_object *names = AT(py_object *, code, CODE_LOCAL_NAMES);

	return index < tuple_length(names) ? tuple_items(names)[index] : NULL;
}

static bool name_in_frame(struct naming *naming, const void *frame)
{
	const py_object *code = frame_code(frame);
	size_t index = 0;

	if (!code)
		return false;
	while (index < frame_variable_count(frame) && frame_variable(frame, index) != naming->thing)
		index++;
	name_local(naming, code,
		   index < frame_variable_count(frame) ? variable_name(code, index) : NULL);
	return true;
}

static size_t index_in(const py_object *tuple, const py_object *item)
{
	size_t index = 0;

	while (index < tuple_length(tuple) && tuple_items(tuple)[index] != item)
		index++;
	return index;
}

/* @part may be the function's closure or its defaults. Both belong to the last of their names. */
static bool name_in_function(struct naming *naming, const py_object *function,
			     const py_object *part)
{
	const py_object *code = AT(py_object *, function, FUNCTION_CODE);
	size_t from_end = tuple_length(part) - index_in(part, naming->thing);
	size_t variables = tuple_length(AT(py_object *, code, CODE_LOCAL_NAMES));

	if (part == AT(py_object *, function, FUNCTION_CLOSURE))
		name_local(naming, code, variable_name(code, variables - from_end));
	else if (part == AT(py_object *, function, FUNCTION_DEFAULTS))
		name_local(naming, code, variable_name(code, code_argument_count(code) - from_end));
	else if (part == AT(py_object *, function, FUNCTION_KEYWORD_DEFAULTS))
		name_local(naming, code, dict_key(part, naming->thing));
	else
		return false;
	return true;
}

static bool name_field(struct naming *naming, const py_object *tuple)
{
	const py_object *bases = AT(py_object *, tuple->type, TYPE_MRO), *fields = NULL;
	size_t index;

	for (size_t i = 0; i < tuple_length(bases) && !fields; i++)
		fields = dict_value(AT(py_object *, tuple_items(bases)[i], TYPE_DICT), "_fields");
	if (!tuple_length(fields) || tuple_length(fields) != tuple_length(tuple))
		return false;
	index = index_in(tuple, naming->thing);
	if (index == tuple_length(fields))
		return false;
	name_attribute(naming, tuple, name_from(tuple_items(fields)[index]));
	return true;
}

static bool is_generator(const py_object *object)
{
	return object->type == py.PyGen_Type || object->type == py.PyCoro_Type ||
	       object->type == py.PyAsyncGen_Type;
}

static bool name_by_parent(const struct walk *walk, struct naming *naming, uint32_t parent)
{
	const py_object *holder = link_object(walk, parent);
	const py_object *above = link_object(walk, link_at(walk, parent).parent);

	if (link_at(walk, parent).kind == LINK_FRAME)
		return name_in_frame(naming, link_at(walk, parent).thing);
	if (!holder || !naming->thing)
		return false;
	if (is_namespace(walk, parent)) {
		struct name name = name_from(dict_key(holder, naming->thing));

		if (above && !has_globals(above, holder))
			name_attribute(naming, above, name);
		else
			name_member(naming, module_name(holder).text, name);
		return true;
	}
	if (is_function(above) && name_in_function(naming, above, holder))
		return true;
	if (is_generator(holder))
		return name_in_frame(naming, generator_frame(holder));
	for (struct attributes each = { .owner = holder }; attributes_next(&each);)
		if (each.value == naming->thing) {
			name_attribute(naming, holder, each.name);
			return true;
		}
	return is_tuple(holder) && name_field(naming, holder);
}

static struct name quoted_key(const py_object *key)
{
	struct name quoted = { "['" };
	char text[KEY_SIZE], *out = quoted.text + strlen(quoted.text);

	copy_str(text, sizeof(text), key);
	for (const char *at = text; *at; at++) {
		if (*at == '\'' || *at == '\\')
			*out++ = '\\';
		*out++ = *at;
	}
	memcpy(out, "']", sizeof("']"));
	return quoted;
}

static struct name subscript(const py_object *holder, const py_object *thing)
{
	if (!holder || !thing)
		return (struct name){ ".grad_fn" };
	if (is_dict(holder) && length_of(holder, SHAPE_DICT) <= MOST_NAMED_KEYS &&
	    is_str(dict_key(holder, thing)))
		return quoted_key(dict_key(holder, thing));
	if (holder->type == py.PyCell_Type)
		return (struct name){ "" };
	if (holder->type == py.PyMethod_Type || holder->type == py.PyCFunction_Type)
		return (struct name){ ".__self__" };
	if (shape_of(holder->type).kind == SHAPE_ARRAY &&
	    ((const struct numpy_array *)holder)->base == thing)
		return (struct name){ ".base" };
	return (struct name){ "[*]" };
}

void place_of(const struct walk *walk, uint32_t link, struct place *place)
{
	struct naming naming = { .place = place };

	*place = (struct place){ 0 };
	for (int i = 0; i < MOST_SUBSCRIPTS && link_at(walk, link).parent; i++) {
		uint32_t parent = link_at(walk, link).parent;

		naming.thing = link_object(walk, link);
		if (name_by_parent(walk, &naming, parent))
			return;
		format_text(place->path, PATH_SIZE, "%s%s",
			    subscript(link_object(walk, parent), naming.thing).text, naming.rest);
		memcpy(naming.rest, place->path, PATH_SIZE);
		link = parent;
	}
	format_text(place->path, PATH_SIZE, "%s%s", link_type_name(walk, link), naming.rest);
}
