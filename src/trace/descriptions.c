#include "trace/descriptions.h"

#include "base/text.h"
#include "trace/payload_fit.h"

#include <stdio.h>

/* The three ways in which a field list has been written. */
enum dialect { NAME_LAST, SIZED_UTF16, SIZED_UTF8 };

enum { TAG_OPCODE = 1, TAG_FIELDS = 2 };
enum {
    PROPERTY_OPCODE = 1,
    PROPERTY_KEYWORDS = 3,
    PROPERTY_MESSAGE,
    PROPERTY_DESCRIPTION,
    PROPERTY_KEY_VALUE,
    PROPERTY_PROVIDER_GUID,
    PROPERTY_LEVEL,
    PROPERTY_VERSION,
};

struct field_parser {
    enum dialect dialect;
    struct arena *arena;
    unsigned depth;
};

const char *description_text(struct cursor *cursor, struct arena *arena)
{
    AUTO(buffer_free) struct buffer text = {0};
    text_from_utf8(&text, cursor_bytes(cursor, cursor_varint(cursor)));
    return arena_copy(arena, text.data, text.size);
}

static const char *read_utf16(struct cursor *cursor, struct arena *arena)
{
    AUTO(buffer_free) struct buffer text = {0};
    text_from_utf16(&text, cursor_utf16(cursor));
    return arena_copy(arena, text.data, text.size);
}

static struct payload_field read_object(struct field_parser parser, struct cursor *cursor);

static bool has_element(enum field_kind kind)
{
    return kind == FIELD_ARRAY || kind == FIELD_FIXED_ARRAY || kind == FIELD_RELATIVE_ARRAY ||
           kind == FIELD_ABSOLUTE_ARRAY;
}

static struct payload_field read_type(struct field_parser parser, struct cursor *cursor)
{
    uint32_t code = parser.dialect == SIZED_UTF8 ? cursor_u8(cursor) : cursor_u32(cursor);
    uint32_t newest = parser.dialect == NAME_LAST ? FIELD_UTF16_STRING : FIELD_BOOLEAN8;
    if (++parser.depth > FIELD_MOST_DEPTH || code > newest ||
        (code < FIELD_BOOLEAN32 && code != FIELD_OBJECT)) {
        cursor_fail(cursor);
        return (struct payload_field){0};
    }
    if (code == FIELD_OBJECT)
        return read_object(parser, cursor);
    struct payload_field field = {.kind = code};
    if (has_element(field.kind)) {
        struct payload_field element = read_type(parser, cursor);
        field.inner = arena_copy(parser.arena, &element, sizeof element);
    }
    if (field.kind == FIELD_FIXED_ARRAY)
        field.count = cursor_u16(cursor);
    return field;
}

static struct payload_field read_field(struct field_parser parser, struct cursor *cursor)
{
    if (parser.dialect == NAME_LAST) {
        struct payload_field field = read_type(parser, cursor);
        field.name = read_utf16(cursor, parser.arena);
        return field;
    }
    bool is_utf8 = parser.dialect == SIZED_UTF8;
    struct cursor sized =
        cursor_split(cursor, is_utf8 ? cursor_u16(cursor) : cursor_u32(cursor) - sizeof(uint32_t));
    const char *name =
        is_utf8 ? description_text(&sized, parser.arena) : read_utf16(&sized, parser.arena);
    struct payload_field field = read_type(parser, &sized);
    field.name = name;
    if (!cursor_ok(&sized))
        cursor_fail(cursor);
    return field;
}

static struct payload_field read_object(struct field_parser parser, struct cursor *cursor)
{
    enum { SMALLEST_FIELD = 4 };
    uint32_t count = parser.dialect == SIZED_UTF8 ? cursor_u16(cursor) : cursor_u32(cursor);
    if (count > UINT16_MAX)
        cursor_fail(cursor);
    if (!cursor_has(cursor, count, SMALLEST_FIELD))
        return (struct payload_field){.kind = FIELD_OBJECT};
    struct payload_field *members = ARENA_ARRAY(parser.arena, struct payload_field, count);
    for (uint32_t i = 0; i < count && cursor_ok(cursor); i++)
        members[i] = read_field(parser, cursor);
    return (struct payload_field){
        .kind = FIELD_OBJECT, .count = cursor_ok(cursor) ? count : 0, .inner = members};
}

static void read_tags(struct cursor *rest, struct arena *arena, struct event_type *type)
{
    while (cursor_left(rest)) {
        uint32_t size = cursor_u32(rest);
        uint8_t tag = cursor_u8(rest);
        struct cursor value = cursor_split(rest, size);
        if (tag == TAG_OPCODE)
            type->opcode = cursor_u8(&value);
        else if (tag == TAG_FIELDS)
            type->payload = read_object((struct field_parser){SIZED_UTF16, arena}, &value);
    }
}

/* Only EventSource's self-describing format has these. */
static bool is_self_describing(const struct payload_field *field)
{
    return field->inner || field->kind == FIELD_DECIMAL;
}

/* That format writes a bool in one byte and a decimal as a double, whatever it declares. */
static void give_written_kinds(struct payload_field *field)
{
    if (field->kind == FIELD_BOOLEAN32)
        field->kind = FIELD_BOOLEAN8;
    if (field->kind == FIELD_DECIMAL)
        field->kind = FIELD_F64;
    size_t count = field->kind == FIELD_OBJECT ? field->count : field->inner != NULL;
    for (size_t i = 0; i < count; i++)
        give_written_kinds((struct payload_field *)&field->inner[i]);
}

static void correct_event_source(struct event_type *type)
{
    struct payload_field *payload = &type->payload;
    bool self_describing = false, has_small_field = false;
    for (uint32_t i = 0; i < payload->count; i++) {
        self_describing |= is_self_describing(&payload->inner[i]);
        has_small_field |= payload_other_kind(payload->inner[i].kind) != 0;
    }
    if (self_describing)
        give_written_kinds(payload);
    type->has_doubtful_sizes = has_small_field && !self_describing;
    /* EventSource.Write wraps its fields in an object that has no name. */
    if (payload->count == 1 && payload->inner->kind == FIELD_OBJECT && !*payload->inner->name)
        *payload = *payload->inner;
}

/* one-collect, which records for `dotnet-trace collect-linux`, calls an event that it has no name
 * for Unknown(ID), and declares the universal providers' strings as single code units. */
static void correct_one_collect(struct event_type *type)
{
    static const struct payload_field CODE_UNIT = {.kind = FIELD_UTF8_UNIT};
    char placeholder[sizeof "Unknown(4294967295)"];
    snprintf(placeholder, sizeof placeholder, "Unknown(%u)", type->id);
    if (strcmp(type->name, placeholder) == 0)
        type->name = "";
    if (strcmp(type->provider, UNIVERSAL_SYSTEM_PROVIDER) != 0 &&
        strcmp(type->provider, UNIVERSAL_EVENTS_PROVIDER) != 0)
        return;
    for (uint32_t i = 0; i < type->payload.count; i++) {
        struct payload_field *field = (struct payload_field *)&type->payload.inner[i];
        if (field->kind == FIELD_UTF8_UNIT)
            *field = (struct payload_field){field->name, FIELD_ARRAY, .inner = &CODE_UNIT};
    }
}

static struct event_type read_early_description(struct cursor *description, struct arena *arena)
{
    struct event_type type = {.provider = read_utf16(description, arena)};
    type.id = cursor_u32(description);
    type.name = read_utf16(description, arena);
    type.keywords = cursor_u64(description);
    type.version = cursor_u32(description);
    type.level = cursor_u32(description);
    struct cursor rest = *description;
    type.payload = read_object((struct field_parser){NAME_LAST, arena}, &rest);
    read_tags(&rest, arena, &type);
    correct_event_source(&type);
    return type;
}

static void read_property(struct cursor *properties, struct event_type *type)
{
    switch (cursor_u8(properties)) {
    case PROPERTY_OPCODE:
        type->opcode = cursor_u8(properties);
        break;
    case PROPERTY_KEYWORDS:
        type->keywords = cursor_u64(properties);
        break;
    case PROPERTY_LEVEL:
        type->level = cursor_u8(properties);
        break;
    case PROPERTY_VERSION:
        type->version = cursor_u8(properties);
        break;
    case PROPERTY_PROVIDER_GUID:
        cursor_skip(properties, GUID_SIZE);
        break;
    case PROPERTY_KEY_VALUE:
        cursor_skip(properties, cursor_varint(properties));
        __attribute__((fallthrough));
    case PROPERTY_MESSAGE:
    case PROPERTY_DESCRIPTION:
        cursor_skip(properties, cursor_varint(properties));
        break;
    default:
        cursor_fail(properties);
    }
}

struct event_type description_read(struct cursor *description, bool is_format_6,
                                   struct arena *arena)
{
    if (!is_format_6)
        return read_early_description(description, arena);
    struct event_type type = {.provider = description_text(description, arena)};
    type.id = (uint32_t)cursor_varint(description);
    type.name = description_text(description, arena);
    struct cursor fields = *description, rest = *description;
    type.payload = read_object((struct field_parser){SIZED_UTF8, arena}, &fields);
    /* Fields have sizes here, so even a list that we cannot follow can be stepped over. */
    for (uint16_t count = cursor_u16(&rest); count && cursor_ok(&rest); count--)
        cursor_skip(&rest, cursor_u16(&rest));
    struct cursor properties = cursor_split(&rest, cursor_u16(&rest));
    while (cursor_left(&properties))
        read_property(&properties, &type);
    correct_one_collect(&type);
    return type;
}
