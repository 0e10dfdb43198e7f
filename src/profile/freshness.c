/* Profiles keep these hashes, so a change to what is hashed outdates all their counts. */
#include "profile/freshness.h"

#include "metadata/body.h"
#include "metadata/il.h"

/* FNV-1a, a value at a time. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x100000001B3;
    return hash ^ hash >> 32;
}

/* C# numbers what it generates, such as <Main>b__3_0, by the place of the member in its type. */
static uint64_t name_hash(const struct metadata *file, uint32_t token)
{
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_method_spec(file, token).method;
    const char *name = metadata_name_of(file, token);
    uint64_t hash = 0;
    for (const char *letter = name; *name != '<' && *letter; letter++)
        hash = mix(hash, (uint8_t)*letter);
    return hash;
}

static uint64_t mix_instruction(uint64_t hash, const struct metadata *file, struct bytes code,
                                const struct il_instruction *instruction)
{
    hash = mix(hash, (uint64_t)instruction->offset << 16 | instruction->opcode);
    for (uint32_t i = 0; instruction->opcode == IL_SWITCH && i < instruction->operand; i++)
        hash = mix(hash, (uint64_t)il_switch_target(code, instruction, i));
    return mix(hash, il_has_token(instruction->opcode)
                         ? name_hash(file, (uint32_t)instruction->operand)
                         : (uint64_t)instruction->operand);
}

uint32_t body_hash(const struct metadata *file, uint32_t method_def)
{
    struct il_body body;
    if (!metadata_body(file, method_def, &body))
        return 0;
    uint64_t hash = 0xCBF29CE484222325;
    for (struct il_instruction instruction = {0}; instruction.next < body.code.size;) {
        if (!il_decode(body.code, instruction.next, &instruction))
            return 0;
        hash = mix_instruction(hash, file, body.code, &instruction);
    }
    for (uint32_t i = 0; i < body.clause_count; i++) {
        struct il_clause clause = il_body_clause(&body, i);
        hash = mix(mix(hash, clause.kind), (uint64_t)clause.try_offset << 32 | clause.try_length);
        hash = mix(hash, (uint64_t)clause.handler_offset << 32 | clause.handler_length);
    }
    return (uint32_t)(hash % INT32_MAX) + 1;
}

/* The JIT gives the blocks that it adds itself negative offsets. */
static bool has_offset_past(const struct profile_entry *entry, size_t size)
{
    for (uint32_t i = 0; i < entry->probe_count; i++)
        if (entry->probes[i].il_offset > (int64_t)size)
            return true;
    return false;
}

bool counts_are_outdated(const struct profile_entry *entry, const struct method *method)
{
    uint32_t token = entry->probe_count && method ? method_token(method) : 0;
    const struct metadata *file = token ? type_metadata(method->owner) : NULL;
    struct il_body body;
    if (!file || !metadata_body(file, token, &body) || !body.code.size)
        return false;
    return (entry->body_hash && entry->body_hash != body_hash(file, token)) ||
           has_offset_past(entry, body.code.size);
}

bool drop_outdated_counts(struct profile_entry *entry, const struct method *method)
{
    if (!counts_are_outdated(entry, method))
        return false;
    entry->probe_count = entry->body_hash = 0;
    return true;
}
