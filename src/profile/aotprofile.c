/* Mono's .aotprofile: after a header, records of a kind byte and an id, each referring only to
 * earlier ones. Numbers are 32 bits; a string is its length and its UTF-8. */
#include "profile/mono.h"

#include <inttypes.h>

enum { VERSION = 0x00010000, NO_RECORD = -1 };

enum record_kind { END_RECORD, IMAGE_RECORD, TYPE_RECORD, ARGUMENTS_RECORD, METHOD_RECORD };

struct reader {
    struct cursor in;
    npgo_profile *profile;
    struct map records[METHOD_RECORD]; /* by kind: from id to object */
    struct buffer spelled;
};

static void reader_free(struct reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(reader->records); i++)
        map_free(&reader->records[i]);
    buffer_free(&reader->spelled);
}

static char *read_string(struct reader *reader)
{
    struct bytes text = cursor_bytes(&reader->in, cursor_u32(&reader->in));
    return str_format("%.*s", (int)MIN_OF(text.size, INT32_MAX), (const char *)text.data);
}

static const void *read_reference(struct reader *reader, enum record_kind kind)
{
    uint32_t id = cursor_u32(&reader->in);
    if (kind == ARGUMENTS_RECORD && id == (uint32_t)NO_RECORD)
        return type_list_of(reader->profile->types, NULL, 0);
    return (const void *)(uintptr_t)map_get(&reader->records[kind], id);
}

static const struct assembly *read_image(struct reader *reader)
{
    AUTO_FREE char *name = read_string(reader);
    free(read_string(reader)); /* the MVID, which Mono ignores too */
    return assembly_named(reader->profile->types, name);
}

static const struct type *read_type(struct reader *reader)
{
    bool is_class = cursor_u8(&reader->in) == ELEMENT_CLASS;
    const struct assembly *assembly = read_reference(reader, IMAGE_RECORD);
    const struct type_list *arguments = read_reference(reader, ARGUMENTS_RECORD);
    AUTO_FREE char *namespace = read_string(reader);
    char *names = strrchr(namespace, '.');
    if (!is_class || !names)
        return NULL;
    *names++ = 0;
    const struct type *type = type_named(assembly, namespace, strsep(&names, "/"));
    while (names)
        type = type_nested(type, "", strsep(&names, "/"));
    return type_instance(type, arguments);
}

static const struct type_list *read_arguments(struct reader *reader)
{
    uint32_t count = cursor_u32(&reader->in);
    if (!cursor_has(&reader->in, count, sizeof(uint32_t)))
        return NULL;
    AUTO_FREE const struct type **items = NEW_ARRAY(const struct type *, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = read_reference(reader, TYPE_RECORD);
    return type_list_of(reader->profile->types, items, count);
}

static const struct method *find_described(struct reader *reader, const struct method *described)
{
    for (const struct method *each = NULL;
         (each = method_next_named(described->owner, described->name, each));) {
        if (each->declared->parameters->count != described->declared->fixed_count)
            continue;
        const struct method *method = method_instance(each, described->owner, described->arguments);
        reader->spelled.size = 0;
        if (method && mono_spell_signature(&reader->spelled, method) &&
            strcmp(buffer_string(&reader->spelled), signature_description(described->declared)) ==
                0)
            return method;
    }
    return described;
}

static const struct method *read_method(struct reader *reader)
{
    const struct type *owner = read_reference(reader, TYPE_RECORD);
    const struct type_list *arguments = read_reference(reader, ARGUMENTS_RECORD);
    uint32_t parameter_count = cursor_u32(&reader->in);
    AUTO_FREE char *name = read_string(reader);
    AUTO_FREE char *text = read_string(reader);
    if (!arguments || !cursor_ok(&reader->in))
        return NULL;
    const struct signature *signature =
        signature_described(reader->profile->types, text, parameter_count, arguments->count);
    const struct method *method =
        method_instance(method_named(owner, name, signature), owner, arguments);
    return method ? profile_add(reader->profile, find_described(reader, method))->method : NULL;
}

static npgo_error *read_records(struct reader *reader)
{
    for (;;) {
        uint64_t start = cursor_offset(&reader->in);
        uint8_t kind = cursor_u8(&reader->in);
        if (kind > METHOD_RECORD)
            return error_new("unknown .aotprofile record of kind %u at offset %" PRIu64
                             ". Record the profile again",
                             kind, start);
        uint32_t id = cursor_u32(&reader->in);
        const void *object = kind == IMAGE_RECORD       ? (const void *)read_image(reader)
                             : kind == TYPE_RECORD      ? (const void *)read_type(reader)
                             : kind == ARGUMENTS_RECORD ? (const void *)read_arguments(reader)
                             : kind == METHOD_RECORD    ? (const void *)read_method(reader)
                                                        : NULL;
        if (!cursor_ok(&reader->in))
            return error_new("the .aotprofile is cut short in the record at offset %" PRIu64
                             ". Copy or record it again",
                             start);
        if (kind == END_RECORD)
            return NULL;
        if (!object)
            return error_new("the .aotprofile record at offset %" PRIu64
                             " is malformed, or refers to one that is absent",
                             start);
        if (kind != METHOD_RECORD)
            *map_slot(&reader->records[kind], id) = (uintptr_t)object;
    }
}

npgo_error *aotprofile_read(struct bytes file, npgo_profile *profile)
{
    AUTO(reader_free) struct reader reader = {cursor_over(file, 0), profile};
    cursor_skip(&reader.in, strlen(AOTPROFILE_MAGIC));
    uint32_t version = cursor_u32(&reader.in);
    if (!cursor_ok(&reader.in) || (version == VERSION && !cursor_left(&reader.in)))
        return error_new("the .aotprofile is empty: it ends at offset %zu, before any method. "
                         "Mono's profiler writes them all at the end, so the app died or its "
                         "connection closed as it began to save. Record it again, and keep the "
                         "app running until the profile is saved",
                         file.size);
    if (version != VERSION)
        return error_new("the .aotprofile has version 0x%x at offset %zu; Mono writes 0x%x",
                         version, strlen(AOTPROFILE_MAGIC), VERSION);
    profile->was_aotprofile = true;
    profile_set(profile, CONFIG_FORMAT_VERSION, FORMAT_VERSION);
    profile_set(profile, CONFIG_RUNTIME, RUNTIME_MONO);
    return read_records(&reader);
}

struct writer {
    struct buffer *out;
    struct map ids; /* from object to id plus one */
    uint32_t count;
};

static void write_string(struct writer *writer, const char *text)
{
    buffer_u32(writer->out, (uint32_t)strlen(text));
    buffer_text(writer->out, text);
}

static bool is_written(const struct writer *writer, const void *object)
{
    return map_get(&writer->ids, (uintptr_t)object);
}

/* NO_RECORD for what was not written, such as an empty list. */
static void write_reference(struct writer *writer, const void *object)
{
    buffer_u32(writer->out, (uint32_t)map_get(&writer->ids, (uintptr_t)object) - 1);
}

static void begin_record(struct writer *writer, enum record_kind kind, const void *object)
{
    buffer_u8(writer->out, kind);
    buffer_u32(writer->out, writer->count++);
    *map_slot(&writer->ids, (uintptr_t)object) = writer->count;
}

static void write_type(struct writer *writer, const struct type *type);

static void write_arguments(struct writer *writer, const struct type_list *arguments)
{
    if (!arguments->count || is_written(writer, arguments))
        return;
    for (uint32_t i = 0; i < arguments->count; i++)
        write_type(writer, arguments->items[i]);
    begin_record(writer, ARGUMENTS_RECORD, arguments);
    buffer_u32(writer->out, arguments->count);
    for (uint32_t i = 0; i < arguments->count; i++)
        write_reference(writer, arguments->items[i]);
}

static void write_type(struct writer *writer, const struct type *type)
{
    if (is_written(writer, type))
        return;
    const struct assembly *assembly = type_assembly(type);
    if (!is_written(writer, assembly)) {
        begin_record(writer, IMAGE_RECORD, assembly);
        write_string(writer, assembly_name(assembly));
        write_string(writer, "00000000-0000-0000-0000-000000000000");
    }
    write_arguments(writer, type_arguments(type));
    begin_record(writer, TYPE_RECORD, type);
    buffer_u8(writer->out, ELEMENT_CLASS);
    write_reference(writer, assembly);
    write_reference(writer, type_arguments(type));

    /* Mono splits the name at its last dot, and asserts that there is one. */
    const struct type *outermost = type_definition(type);
    while (outermost->enclosing)
        outermost = outermost->enclosing;
    AUTO(buffer_free) struct buffer name = {0};
    buffer_text(&name, *outermost->namespace ? "" : ".");
    mono_spell_name(&name, type_definition(type));
    write_string(writer, buffer_string(&name));
}

void aotprofile_write(const npgo_profile *profile, struct buffer *out)
{
    struct writer writer = {out};
    buffer_text(out, AOTPROFILE_MAGIC);
    buffer_u32(out, VERSION);
    VEC_EACH (entry, &profile->entries) {
        const struct method *method = entry->method;
        write_type(&writer, method->owner);
        write_arguments(&writer, method->arguments);
        begin_record(&writer, METHOD_RECORD, method);
        write_reference(&writer, method->owner);
        write_reference(&writer, method->arguments);
        buffer_u32(out, method->declared->fixed_count);
        write_string(&writer, method->name);
        write_string(&writer, signature_description(method->declared));
    }
    buffer_u8(out, END_RECORD);
    buffer_u32(out, 0);
    map_free(&writer.ids);
}
