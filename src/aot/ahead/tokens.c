/* Follows tokens and signatures as the runtime does, by way of every assembly that they name. */
#include "aot/ahead/walk.h"
#include "aot/r2r/names.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "types/resolve.h"

enum { MOST_DEPTH = 2 * TYPE_MOST_DEPTH, MOST_FORWARDS = 16, ELEMENT_AS_NATIVE = 0x3D };

/* The assemblies on the way to the type that a TypeRef names. */
static void walk_forwarders(struct walk *walk, const struct assembly *scope, uint32_t token)
{
    const struct metadata *file = assembly_metadata(scope);
    struct type_ref_row row = metadata_type_ref(file, token);
    for (unsigned depth = 0; token_table(row.scope) == TABLE_TYPE_REF && depth < MOST_DEPTH;
         depth++)
        row = metadata_type_ref(file, row.scope);
    const char *namespace = metadata_string(file, row.namespace),
               *name = metadata_string(file, row.name);
    uint32_t next = row.scope;
    for (unsigned step = 0; step < MOST_FORWARDS; step++) {
        if (token_table(next) != TABLE_MODULE)
            scope = token_table(next) == TABLE_ASSEMBLY_REF ? resolve_assembly(scope, next) : NULL;
        walk_assembly(walk, scope);
        if (!scope || scope == walk->reaches->core || !assembly_metadata(scope))
            return;
        uint32_t found = scope_find_type(scope, 0, namespace, name);
        if (token_table(found) == TABLE_TYPE_DEF)
            return;
        if (!found)
            break;
        next = metadata_exported_type(assembly_metadata(scope), found).implementation;
    }
    walk_forbid(walk);
}

static void walk_type_ref(struct walk *walk, const struct assembly *scope, uint32_t token,
                          unsigned handling)
{
    struct reaches *reaches = walk->reaches;
    uint64_t *known = map_slot(&reaches->known, key_of(scope, token));
    struct reach *way = (struct reach *)(uintptr_t)*known;
    if (!way) {
        way = ARENA_NEW(&reaches->arena, struct reach);
        *known = (uintptr_t)way;
        walk_forwarders(&(struct walk){reaches, way}, scope, token);
    }
    reach_join(walk->reach, way);
    if (!(handling & LOADS))
        return;
    const struct type *type = resolve_type(scope, token, NULL);
    if (type)
        walk_definition(walk, type_assembly(type), type_token(type));
    else
        walk_forbid(walk);
}

static struct cursor blob_cursor(const struct assembly *scope, uint32_t blob)
{
    return cursor_over(metadata_blob(assembly_metadata(scope), blob), 0);
}

/* A blob's tokens are all its own assembly's, also if a fixup led to it. */
static void
walk_blob(struct walk *walk, const struct assembly *scope, uint32_t blob, unsigned handling,
          void (*read)(struct walk *, const struct assembly *, struct cursor *, unsigned))
{
    struct cursor in = blob_cursor(scope, blob);
    const struct assembly *fixup_scope = TAKE(walk->fixup_scope);
    read(walk, scope, &in, handling);
    walk->fixup_scope = fixup_scope;
    if (!cursor_ok(&in))
        walk_forbid(walk);
}

void walk_type_token(struct walk *walk, const struct assembly *scope, uint32_t token,
                     unsigned handling)
{
    if (!(handling & (FINDS | LOADS)) || scope == walk->reaches->core)
        return;
    if (token_table(token) == TABLE_TYPE_REF)
        walk_type_ref(walk, scope, token, handling);
    else if (token_table(token) == TABLE_TYPE_SPEC)
        walk_blob(walk, scope, metadata_type_spec(assembly_metadata(scope), token).signature,
                  handling, walk_type);
    else if (handling & LOADS)
        walk_definition(walk, scope, token);
}

static void walk_types(struct walk *walk, const struct assembly *scope, struct cursor *in,
                       uint32_t count, unsigned handling)
{
    for (; count && cursor_ok(in); count--)
        walk_type(walk, scope, in, handling);
}

static void read_signature(struct walk *walk, const struct assembly *scope, struct cursor *in,
                           unsigned handling)
{
    uint32_t header = cursor_u8(in), kind = header & SIGNATURE_KIND_MASK;
    if (header & SIGNATURE_GENERIC)
        cursor_compressed(in);
    uint32_t count = kind == SIGNATURE_FIELD ? 0 : cursor_compressed(in);
    bool is_list = kind == SIGNATURE_LOCALS || kind == SIGNATURE_INSTANTIATION;
    walk_types(walk, scope, in, count + !is_list, handling);
}

/* Gives how the type's arguments are handled. */
static unsigned walk_named(struct walk *walk, const struct assembly *scope, struct cursor *in,
                           unsigned element, unsigned handling)
{
    if (element == ELEMENT_VALUETYPE)
        handling |= (handling & LOADS_STRUCTS ? LOADS : 0) | (handling & FINDS_STRUCTS ? FINDS : 0);
    handling &= ~OF_STRUCTS;
    walk_type_token(walk, scope, cursor_type_token(in), handling);
    return handling;
}

static void skip_array_shape(struct cursor *in)
{
    cursor_compressed(in);
    for (int list = 0; list < 2; list++) {
        for (uint32_t left = cursor_compressed(in); left && cursor_ok(in); left--)
            cursor_compressed(in);
    }
}

static void walk_element(struct walk *walk, const struct assembly *scope, struct cursor *in,
                         unsigned element, unsigned handling)
{
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        walk_named(walk, scope, in, element, handling);
        break;
    case ELEMENT_GENERICINST:
        handling = walk_named(walk, scope, in, cursor_u8(in), handling);
        walk_types(walk, walk->fixup_scope ? walk->fixup_scope : scope, in, cursor_compressed(in),
                   handling);
        break;
    case ELEMENT_IN_MODULE:
        scope = walk_module(walk, cursor_compressed(in));
        walk_type(walk, scope ? scope : walk->reaches->core, in, handling);
        break;
    case ELEMENT_CMOD_REQD:
    case ELEMENT_CMOD_OPT:
        walk_type_token(walk, scope, cursor_type_token(in), handling);
        walk_type(walk, scope, in, handling);
        break;
    case ELEMENT_PINNED:
    case ELEMENT_SENTINEL:
    case ELEMENT_AS_NATIVE:
        walk_type(walk, scope, in, handling);
        break;
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
    case ELEMENT_ARRAY:
        walk_type(walk, scope, in, handling & ~OF_STRUCTS);
        if (element == ELEMENT_ARRAY)
            skip_array_shape(in);
        break;
    case ELEMENT_FNPTR:
        read_signature(walk, scope, in, handling & ~OF_STRUCTS);
        break;
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        cursor_compressed(in);
        break;
    default:
        if (element != ELEMENT_CANON && !type_primitive(scope->system, element))
            cursor_fail(in);
    }
}

void walk_type(struct walk *walk, const struct assembly *scope, struct cursor *in,
               unsigned handling)
{
    /* Once forbidden it stays so, and TypeSpecs that name each other cannot take for ever. */
    if (++walk->depth > MOST_DEPTH)
        walk_forbid(walk);
    if (reach_has(walk->reach, REACH_FORBIDDEN))
        cursor_fail(in);
    else
        walk_element(walk, scope, in, cursor_u8(in), handling);
    walk->depth--;
}

void walk_signature(struct walk *walk, const struct assembly *scope, uint32_t blob,
                    unsigned handling)
{
    if (scope != walk->reaches->core)
        walk_blob(walk, scope, blob, handling, read_signature);
}

static void walk_member_ref(struct walk *walk, const struct assembly *scope, uint32_t token,
                            unsigned handling)
{
    struct member_ref_row row = metadata_member_ref(assembly_metadata(scope), token);
    walk_type_token(walk, scope, row.parent, LOADS);
    walk_signature(walk, scope, row.signature, handling | FINDS);
    bool is_field = resolve_is_field(scope, token);
    const struct field *field = is_field ? resolve_field(scope, token, NULL) : NULL;
    const struct method *method = is_field ? NULL : resolve_method(scope, token, NULL);
    if (field)
        walk_member_token(walk, type_assembly(field->owner), field->token, handling | FINDS);
    else if (method && method_token(method))
        walk_member_token(walk, type_assembly(method->owner), method_token(method),
                          handling | FINDS);
    else if (!method || !type_is_array(method->owner))
        walk_forbid(walk);
}

void walk_member_token(struct walk *walk, const struct assembly *scope, uint32_t token,
                       unsigned handling)
{
    if (scope == walk->reaches->core)
        return;
    const struct metadata *file = assembly_metadata(scope);
    enum table table = token_table(token);
    if (table == TABLE_METHOD_SPEC) {
        struct method_spec_row row = metadata_method_spec(file, token);
        walk_signature(walk, scope, row.instantiation, LOADS);
        walk_member_token(walk, scope, row.method, handling);
    } else if (table == TABLE_MEMBER_REF) {
        walk_member_ref(walk, scope, token, handling);
    } else {
        walk_definition(walk, scope, metadata_owner_of(file, token));
        walk_signature(walk, scope,
                       table == TABLE_FIELD ? metadata_field(file, token).signature
                                            : metadata_method_def(file, token).signature,
                       handling);
    }
}

static void walk_operand(struct walk *walk, const struct assembly *scope, uint32_t token)
{
    enum table table = token_table(token);
    if (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC)
        walk_type_token(walk, scope, token, LOADS);
    else if (table == TABLE_STANDALONE_SIG)
        walk_signature(walk, scope,
                       metadata_standalone_sig(assembly_metadata(scope), token).signature, LOADS);
    else if (table != TABLE_USER_STRING)
        walk_member_token(walk, scope, token, LOADS);
}

void walk_body(struct walk *walk, const struct method *method)
{
    const struct assembly *scope = type_assembly(method->owner);
    struct il_body body;
    if (!metadata_body(assembly_metadata(scope), method_token(method), &body))
        return;
    if (body.locals)
        walk_operand(walk, scope, body.locals);
    for (uint32_t i = 0; i < body.clause_count; i++) {
        struct il_clause clause = il_body_clause(&body, i);
        if (clause.kind == IL_CLAUSE_CATCH)
            walk_operand(walk, scope, clause.catch_type);
    }
    struct il_instruction each = {0};
    while (each.next < body.code.size && il_decode(body.code, each.next, &each)) {
        if (il_has_token(each.opcode))
            walk_operand(walk, scope, each.operand);
    }
}
