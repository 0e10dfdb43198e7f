/* The blob is the clauses, the locals, the code, and then a record for each token that is no plain
 * type, inner ones first. */
#include "aot/r2r/body_check.h"

#include "base/hash.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "types/resolve.h"

struct renumbering {
    const struct assembly *scope;
    const struct metadata *file;
    struct body_check *check;
    struct map tokens;
    uint32_t token_count;
    struct buffer records;
    unsigned depth;
    bool failed;
};

static uint32_t renumber(struct renumbering *state, uint32_t token);
static void copy_signature(struct renumbering *state, struct cursor *in, struct buffer *out);

static uint32_t copy_number(struct cursor *in, struct buffer *out)
{
    uint32_t number = cursor_compressed(in);
    buffer_compressed(out, number);
    return number;
}

static void copy_numbers(struct cursor *in, struct buffer *out)
{
    for (uint32_t left = copy_number(in, out); left && cursor_ok(in); left--)
        copy_number(in, out);
}

static void copy_type(struct renumbering *state, struct cursor *in, struct buffer *out);

static void copy_types(struct renumbering *state, struct cursor *in, struct buffer *out,
                       uint32_t extra)
{
    for (uint32_t left = copy_number(in, out) + extra; left && cursor_ok(in); left--)
        copy_type(state, in, out);
}

static void copy_type(struct renumbering *state, struct cursor *in, struct buffer *out)
{
    if (++state->depth > TYPE_MOST_DEPTH)
        cursor_fail(in);
    enum element element = cursor_u8(in);
    buffer_u8(out, element);
    bool is_modifier = element == ELEMENT_CMOD_REQD || element == ELEMENT_CMOD_OPT;
    if (is_modifier || element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE)
        buffer_type_token(out, renumber(state, cursor_type_token(in)));
    if (is_modifier || element == ELEMENT_PINNED || element == ELEMENT_SENTINEL ||
        element == ELEMENT_SZARRAY || element == ELEMENT_BYREF || element == ELEMENT_PTR ||
        element == ELEMENT_ARRAY || element == ELEMENT_GENERICINST)
        copy_type(state, in, out);
    if (element == ELEMENT_VAR || element == ELEMENT_MVAR || element == ELEMENT_ARRAY)
        copy_number(in, out);
    if (element == ELEMENT_ARRAY) {
        copy_numbers(in, out);
        copy_numbers(in, out);
    } else if (element == ELEMENT_GENERICINST) {
        copy_types(state, in, out, 0);
    } else if (element == ELEMENT_FNPTR) {
        copy_signature(state, in, out);
    }
    state->depth--;
}

static void copy_signature(struct renumbering *state, struct cursor *in, struct buffer *out)
{
    uint8_t header = cursor_u8(in);
    buffer_u8(out, header);
    if (header & SIGNATURE_GENERIC)
        copy_number(in, out);
    if (header == SIGNATURE_FIELD)
        copy_type(state, in, out);
    else
        copy_types(state, in, out, header != SIGNATURE_LOCALS && header != SIGNATURE_INSTANTIATION);
}

static void copy_blob(struct renumbering *state, uint32_t blob, bool is_type, struct buffer *out)
{
    struct cursor in = cursor_over(metadata_blob(state->file, blob), 0);
    (is_type ? copy_type : copy_signature)(state, &in, out);
    state->failed |= !cursor_ok(&in);
}

static void record_member(struct renumbering *state, uint32_t token, struct buffer *record)
{
    const struct metadata *file = state->file;
    struct member_ref_row row = metadata_member_ref(file, token);
    if (token_table(token) != TABLE_MEMBER_REF) {
        row.parent = metadata_owner_of(file, token);
        row.signature = token_table(token) == TABLE_FIELD
                            ? metadata_field(file, token).signature
                            : metadata_method_def(file, token).signature;
    }
    copy_blob(state, row.signature, false, record);
    const char *name = metadata_name_of(file, token);
    buffer_compressed(record, strlen(name));
    buffer_text(record, name);
    uint32_t parent = renumber(state, row.parent);
    state->failed |=
        token_table(parent) != TABLE_TYPE_REF && token_table(parent) != TABLE_TYPE_SPEC;
    if (!state->failed)
        buffer_compressed(record,
                          column_encode(TABLE_MEMBER_REF, COLUMN(member_ref, parent), parent));
}

/* Gives the table of the new token. */
static enum table record_token(struct renumbering *state, uint32_t token, struct buffer *record)
{
    const struct metadata *file = state->file;
    enum table table = token_table(token);
    if (table == TABLE_USER_STRING) {
        struct bytes text = metadata_user_string(file, token);
        buffer_compressed(record, text.size / sizeof(uint16_t));
        buffer_append(record, text.data, text.size);
    } else if (table == TABLE_TYPE_SPEC) {
        copy_blob(state, metadata_type_spec(file, token).signature, true, record);
    } else if (table == TABLE_STANDALONE_SIG) {
        copy_blob(state, metadata_standalone_sig(file, token).signature, false, record);
    } else if (table == TABLE_METHOD_SPEC) {
        struct method_spec_row row = metadata_method_spec(file, token);
        buffer_compressed(record, token_row(renumber(state, row.method)));
        copy_blob(state, row.instantiation, false, record);
    } else if (table == TABLE_MEMBER_REF || table == TABLE_METHOD_DEF || table == TABLE_FIELD) {
        record_member(state, token, record);
        return TABLE_MEMBER_REF;
    } else {
        state->failed = true;
    }
    return table;
}

static uint32_t renumber(struct renumbering *state, uint32_t token)
{
    uint32_t known = map_get(&state->tokens, token);
    if (known || state->failed)
        return known ? known : token_of(TABLE_TYPE_REF, 1);
    if (token_table(token) == TABLE_TYPE_DEF || token_table(token) == TABLE_TYPE_REF) {
        const struct type *type = resolve_type(state->scope, token, NULL);
        state->failed |= !type;
        vec_push(&state->check->types, type);
        known = token_of(TABLE_TYPE_REF, state->check->types.count);
    } else {
        AUTO(buffer_free) struct buffer record = {0};
        enum table table = record_token(state, token, &record);
        buffer_append(&state->records, record.data, record.size);
        known = token_of(table, state->token_count + 1);
    }
    state->token_count++;
    return *map_slot(&state->tokens, token) = state->failed ? token_of(TABLE_TYPE_REF, 1) : known;
}

static void copy_header(struct renumbering *state, const struct il_body *body, struct buffer *out)
{
    enum { NO_LOCALS = 2 };
    buffer_compressed(out, body->clause_count);
    for (uint32_t i = 0; i < body->clause_count; i++) {
        struct il_clause clause = il_body_clause(body, i);
        uint32_t numbers[] = {clause.kind,           clause.try_offset,     clause.try_length,
                              clause.handler_offset, clause.handler_length, clause.filter_offset};
        for (size_t at = 0; at < COUNT_OF(numbers) - (clause.kind != IL_CLAUSE_FILTER); at++)
            buffer_compressed(out, numbers[at]);
        if (clause.kind == IL_CLAUSE_CATCH)
            buffer_type_token(out, renumber(state, clause.catch_type));
    }
    buffer_u8(out, body->locals ? body->init_locals : NO_LOCALS);
    if (body->locals)
        copy_blob(state, metadata_standalone_sig(state->file, body->locals).signature, false, out);
}

void body_check_make(struct body_check *check, const struct method *method, struct bytes more_code)
{
    struct renumbering state = {type_assembly(method->owner), type_metadata(method->owner), check};
    struct il_body body;
    if (!metadata_body(state.file, method_token(method), &body))
        return;
    copy_header(&state, &body, &check->blob);
    size_t start = check->blob.size;
    buffer_append(&check->blob, body.code.data, body.code.size);
    for (struct il_instruction instruction = {0};
         !state.failed && instruction.next < body.code.size;) {
        state.failed = !il_decode(body.code, instruction.next, &instruction);
        if (!state.failed && il_has_token(instruction.opcode))
            buffer_patch_u32(&check->blob, start + instruction.next - sizeof(uint32_t),
                             renumber(&state, instruction.operand));
    }
    buffer_append(&check->blob, more_code.data, more_code.size);
    buffer_append(&check->blob, state.records.data, state.records.size);
    if (state.failed)
        check->blob.size = check->types.count = 0;
    map_free(&state.tokens);
    buffer_free(&state.records);
}

void body_check_free(struct body_check *check)
{
    buffer_free(&check->blob);
    vec_free(&check->types);
}
