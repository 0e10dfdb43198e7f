#include "aot/r2r/instances.h"

#include "aot/r2r/abi.h"
#include "aot/r2r/base.h"
#include "aot/r2r/names.h"
#include "aot/r2r/reader.h"
#include "types/resolve.h"

static uint32_t mix(uint32_t hash, unsigned turn)
{
    return hash + (hash << turn | hash >> (32 - turn));
}

static uint32_t name_hash(const char *name)
{
    uint32_t halves[] = {0x6DA3B944, 0};
    for (size_t i = 0; name[i]; i++)
        halves[i % 2] = mix(halves[i % 2], 5) ^ (uint32_t)(int8_t)name[i];
    return *name ? mix(halves[0], 8) ^ mix(halves[1], 8) : 0;
}

static uint32_t type_hash(const struct type *type);

static uint32_t instantiated(uint32_t hash, const struct type_list *arguments)
{
    for (uint32_t i = 0; i < arguments->count; i++)
        hash = mix(hash, 13) ^ type_hash(arguments->items[i]);
    return arguments->count ? mix(hash, 15) : hash;
}

/* A canonical argument is never an array, and no argument is a pointer. */
static uint32_t type_hash(const struct type *type)
{
    if (type->kind != TYPE_NAMED)
        return type->kind == TYPE_INSTANCE ? instantiated(type_hash(type->generic), type->arguments)
                                           : 0;
    uint32_t own = name_hash(type->namespace) ^ name_hash(type->name);
    return type->enclosing ? mix(type_hash(type->enclosing), 11) ^ own : own;
}

uint32_t instance_hash(const struct method *method)
{
    return type_hash(method->owner) ^ instantiated(name_hash(method->name), method->arguments);
}

/* Overloads have one hash. */
static bool has_definition(const struct assembly *assembly, struct cursor *entry,
                           const struct method *method)
{
    struct method_header header = reader_method_header(entry);
    if (header.flags & MEMBER_ASYNC_VARIANT)
        return false;
    if (token_table(header.token) == TABLE_METHOD_DEF)
        return header.token == method_token(method);
    const struct method *named =
        header.module ? NULL : resolve_method(assembly, header.token, NULL);
    return named && named->definition == method->definition;
}

static bool has_instance(const struct assembly *assembly, const struct method *method,
                         struct cursor *entry)
{
    const struct metadata *file = assembly_metadata(assembly);
    if (!file || !pe_is_ready_to_run(&file->pe))
        return false;
    uint32_t hash = instance_hash(method);
    struct instance_table table = reader_instances(&file->pe);
    struct cursor bucket = reader_bucket(&table, (hash >> 8) & (table.bucket_count - 1));
    uint32_t rva;
    for (uint8_t low_byte; reader_next_instance(&bucket, &low_byte, &rva);) {
        if (low_byte != (uint8_t)hash)
            continue;
        *entry = reader_at(&file->pe, rva);
        if (has_definition(assembly, entry, method))
            return true;
    }
    return false;
}

static const struct assembly *image_of_argument(const struct type_list *arguments,
                                                const struct method *method, struct cursor *entry)
{
    const struct assembly *image = NULL;
    for (uint32_t i = 0; !image && i < arguments->count; i++) {
        const struct type *argument = arguments->items[i];
        if (type_assembly(argument) != type_assembly(method->owner) && !argument->primitive &&
            argument != type_canon(argument->system) &&
            has_instance(type_assembly(argument), method, entry))
            return type_assembly(argument);
        image = image_of_argument(type_arguments(argument), method, entry);
    }
    return image;
}

const struct assembly *image_with_entry(const struct method *method, struct cursor *entry)
{
    const struct assembly *own = type_assembly(method->owner);
    if (!method_is_instantiation(method)) {
        *entry = base_method_entry(&assembly_metadata(own)->pe, token_row(method_token(method)));
        return cursor_ok(entry) ? own : NULL;
    }
    if (has_instance(own, method, entry))
        return own;
    const struct assembly *image = image_of_argument(type_arguments(method->owner), method, entry);
    return image ? image : image_of_argument(method->arguments, method, entry);
}

/* A check lists instruction sets, each with a bit that says whether it must be there or absent. */
bool entry_suits_vectors(const struct pe *image, struct cursor entry, uint32_t size_set)
{
    enum { VECTOR_T_128 = 39, VECTOR_T_512 = 41 };
    struct fixup_list list = reader_fixups(image, entry);
    for (uint32_t signature; reader_next_fixup(&list, &signature);) {
        struct cursor in = reader_at(image, signature);
        uint32_t left = cursor_u8(&in) == FIXUP_CHECK_INSTRUCTIONS ? cursor_compressed(&in) : 0;
        for (; left && cursor_ok(&in); left--) {
            uint32_t check = cursor_compressed(&in), set = check >> 1;
            if (set >= VECTOR_T_128 && set <= VECTOR_T_512 && (check & 1) != (set == size_set))
                return false;
        }
    }
    return true;
}
