/* What preparing a method from crossgen2's image loads: the cells on its fixup list. */
#include "aot/ahead/walk.h"
#include "aot/r2r/abi.h"
#include "aot/r2r/instances.h"
#include "aot/r2r/names.h"
#include "aot/r2r/reader.h"
#include "types/resolve.h"

/* No token has this bit. */
static const uint32_t FIXUP_KEY = 1U << 31;

static const struct metadata *manifest_of(struct reaches *reaches, const struct assembly *image)
{
    uint32_t number = reaches_number(reaches, image);
    vec_resize(&reaches->manifests, reaches->assemblies.count);
    struct metadata **manifest = &reaches->manifests.items[number];
    if (!*manifest && number != REACH_FORBIDDEN)
        npgo_error_free(reader_manifest(&assembly_metadata(image)->pe, manifest));
    return *manifest;
}

/* An image's own references come first, then the manifest itself, and then its references. */
const struct assembly *walk_module(struct walk *walk, uint32_t index)
{
    const struct assembly *module = walk->image;
    const struct metadata *file = module ? assembly_metadata(module) : NULL;
    if (file && index > file->row_counts[TABLE_ASSEMBLY_REF]) {
        index -= file->row_counts[TABLE_ASSEMBLY_REF] + 1;
        file = index ? manifest_of(walk->reaches, module) : NULL;
    }
    if (!file || index > file->row_counts[TABLE_ASSEMBLY_REF])
        module = NULL;
    else if (index)
        module = assembly_named(module->system,
                                metadata_name_of(file, token_of(TABLE_ASSEMBLY_REF, index)));
    walk_assembly(walk, module);
    return module && assembly_metadata(module) ? module : NULL;
}

static void walk_row(struct walk *walk, struct cursor *in, enum table table)
{
    walk_member_token(walk, walk->fixup_scope, token_of(table, token_row(cursor_compressed(in))),
                      LOADS_STRUCTS);
}

/* `table` is that of a member which is not named by a reference. */
static void walk_member(struct walk *walk, struct cursor *in, enum table table)
{
    uint32_t flags = cursor_compressed(in);
    if (flags & (MEMBER_HAS_MODULE | MEMBER_BY_SLOT))
        cursor_fail(in);
    if (flags & MEMBER_HAS_OWNER)
        walk_type(walk, walk->fixup_scope, in, LOADS);
    walk_row(walk, in, flags & MEMBER_BY_REFERENCE ? TABLE_MEMBER_REF : table);
    uint32_t left = flags & MEMBER_HAS_ARGUMENTS ? cursor_compressed(in) : 0;
    for (left += (flags & MEMBER_CONSTRAINED) != 0; left && cursor_ok(in); left--)
        walk_type(walk, walk->fixup_scope, in, LOADS);
}

static void walk_fixup(struct walk *walk, struct cursor *in, enum fixup kind)
{
    switch (kind) {
    case FIXUP_HELPER:
    case FIXUP_STRING:
    case FIXUP_CHECK_INSTRUCTIONS:
        break;
    case FIXUP_TYPE_HANDLE:
    case FIXUP_TYPE_DICTIONARY:
    case FIXUP_BASE_SIZE:
    case FIXUP_CHECK_LAYOUT:
        walk_type(walk, walk->fixup_scope, in, LOADS);
        break;
    case FIXUP_METHOD_HANDLE:
    case FIXUP_METHOD_DICTIONARY:
    case FIXUP_METHOD_ENTRY:
    case FIXUP_IMPORT_WORD:
        walk_member(walk, in, TABLE_METHOD_DEF);
        break;
    case FIXUP_DEFINED_ENTRY:
    case FIXUP_REFERENCED_ENTRY:
        walk_row(walk, in, kind == FIXUP_DEFINED_ENTRY ? TABLE_METHOD_DEF : TABLE_MEMBER_REF);
        break;
    case FIXUP_CHECK_OFFSET:
        cursor_compressed(in);
        walk_member(walk, in, TABLE_FIELD);
        break;
    case FIXUP_FIELD_HANDLE:
    case FIXUP_FIELD_OFFSET:
    case FIXUP_FIELD_ADDRESS: /* on a list, only of a field whose bytes are in the file */
        walk_member(walk, in, TABLE_FIELD);
        break;
    default:
        cursor_fail(in);
    }
}

static const struct reach *reach_of_fixup(struct reaches *reaches, const struct assembly *image,
                                          uint32_t signature, struct cursor in)
{
    uint64_t key = key_of(image, FIXUP_KEY | signature);
    struct reach *known = (struct reach *)(uintptr_t)map_get(&reaches->known, key);
    if (known)
        return known;
    struct walk walk = {reaches, ARENA_NEW(&reaches->arena, struct reach), .image = image};
    unsigned kind = cursor_u8(&in);
    walk.fixup_scope = kind & FIXUP_IN_MODULE ? walk_module(&walk, cursor_compressed(&in)) : image;
    if (walk.fixup_scope)
        walk_fixup(&walk, &in, kind & ~FIXUP_IN_MODULE);
    if (!cursor_ok(&in))
        walk_forbid(&walk);
    walk_finish(&walk);
    *map_slot(&reaches->known, key) = (uintptr_t)walk.reach;
    return walk.reach;
}

/* The runtime finds an instantiation over another assembly's struct only once something has bound
 * the image's reference to that, which the thread may be too early for. */
static bool may_be_overlooked(const struct type_list *arguments, const struct assembly *image)
{
    for (uint32_t i = 0; i < arguments->count; i++) {
        const struct type *argument = arguments->items[i];
        const struct assembly *home = type_assembly(argument);
        if ((home != image && home != assembly_core(image->system) &&
             argument != type_canon(image->system)) ||
            may_be_overlooked(type_arguments(argument), image))
            return true;
    }
    return false;
}

void reach_if_overlooked(struct reaches *reaches, struct reach *reach, const struct method *method,
                         const struct assembly *image)
{
    if (!may_be_overlooked(type_arguments(method->owner), image) &&
        !may_be_overlooked(method->arguments, image))
        return;
    struct walk walk = {reaches, reach};
    walk_body(&walk, method);
    walk_finish(&walk);
}

bool reach_others_code(struct reaches *reaches, struct reach *reach, const struct method *method)
{
    struct cursor entry;
    const struct assembly *image = image_with_entry(method, &entry);
    if (!image)
        return false;
    reach_if_overlooked(reaches, reach, method, image);
    const struct pe *pe = &assembly_metadata(image)->pe;
    struct fixup_list list = reader_fixups(pe, entry);
    for (uint32_t signature; reader_next_fixup(&list, &signature);) {
        struct cursor in = reader_at(pe, signature), kind = in;
        if (cursor_u8(&kind) == FIXUP_CHECK_INSTRUCTIONS)
            reach_jit(reaches, reach, method);
        reach_join(reach, reach_of_fixup(reaches, image, signature, in));
    }
    return true;
}
