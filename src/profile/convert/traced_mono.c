/* Mono's spellings; see traced_names.h. */
#include "model/name_syntax.h"
#include "profile/convert/traced_names.h"
#include "profile/mono.h"

#include <ctype.h>

static void spell_flat_name(struct buffer *out, const struct metadata *file, uint32_t token,
                            unsigned depth)
{
    uint32_t enclosing = depth < TYPE_MOST_DEPTH ? metadata_owner_of(file, token) : 0;
    const char *namespace = metadata_namespace_of(file, token);
    const char *name = metadata_name_of(file, token);
    if (enclosing)
        spell_flat_name(out, file, enclosing, depth + 1);
    else
        buffer_text(out, namespace);
    buffer_text(out, enclosing || *namespace ? "." : "");
    buffer_append(out, name, strcspn(name, "`"));
}

static uint64_t flat_key(const struct assembly *scope, struct bytes name, uint64_t arity)
{
    uint64_t parts[] = {hash_bytes(name.data, name.size), arity, (uintptr_t)scope};
    return hash_bytes(parts, sizeof parts);
}

static uint64_t key_at(struct flat_names *names, const struct assembly *scope, uint32_t token)
{
    const struct metadata *file = assembly_metadata(scope);
    names->name.size = 0;
    spell_flat_name(&names->name, file, token, 0);
    return flat_key(scope, buffer_bytes(&names->name), metadata_arity_of(file, token));
}

uint32_t flat_names_find(struct flat_names *names, const struct traced_type *traced,
                         const struct assembly *scope, uint32_t likely)
{
    uint64_t key = flat_key(scope, bytes_of(traced->flat_name), traced->argument_count);
    if (metadata_has(assembly_metadata(scope), TABLE_TYPE_DEF, likely) &&
        key_at(names, scope, likely) == key)
        return likely;
    if (!(*map_slot(&names->scopes, (uintptr_t)scope))++) {
        struct token_range all = metadata_all(assembly_metadata(scope), TABLE_TYPE_DEF);
        for (uint32_t token = all.first; token < all.end; token++) {
            uint64_t *known = map_slot(&names->tokens, key_at(names, scope, token));
            *known = *known ? SEVERAL_TYPES : token;
        }
    }
    return (uint32_t)map_get(&names->tokens, key);
}

void flat_names_free(struct flat_names *names)
{
    map_free(&names->scopes);
    map_free(&names->tokens);
    buffer_free(&names->name);
}

/* A variable takes the text's whole type, less the suffixes that follow it in the pattern. */
static bool match_variable(struct span *pattern, struct span *text, spelled_variables *variables)
{
    struct spelled_variable variable = {.is_methods = pattern->at[1] == '!'};
    for (pattern->at += 1 + variable.is_methods; isdigit((unsigned char)*pattern->at);)
        variable.index = variable.index * 10 + (uint32_t)(*pattern->at++ - '0');
    ptrdiff_t size = (name_find(*text, ',') - text->at) - (name_find(*pattern, ',') - pattern->at);
    if (size <= 0 || text->at[size - 1] == '&')
        return false;
    variable.text = (struct bytes){(const uint8_t *)text->at, (size_t)size};
    text->at += size;
    VEC_EACH (earlier, variables)
        if (earlier->is_methods == variable.is_methods && earlier->index == variable.index)
            return earlier->text.size == variable.text.size &&
                   memcmp(earlier->text.data, variable.text.data, variable.text.size) == 0;
    vec_push(variables, variable);
    return true;
}

static bool match(struct span pattern, struct span text, spelled_variables *variables)
{
    for (const char *start = pattern.at; pattern.at < pattern.end;) {
        if (*pattern.at == '!' && (pattern.at == start || strchr("(<, ", pattern.at[-1]))) {
            if (!match_variable(&pattern, &text, variables))
                return false;
        } else if (text.at == text.end || *pattern.at++ != *text.at++) {
            return false;
        }
    }
    return text.at == text.end;
}

bool traced_signature_matches_monos(const char *text, const struct signature *declared,
                                    spelled_variables *variables, struct buffer *scratch)
{
    variables->count = scratch->size = 0;
    mono_spell_declared(scratch, declared);
    const char *pattern = buffer_string(scratch), *pattern_end = pattern + scratch->size;
    const char *text_end = text + strlen(text);
    const char *wanted = name_find_parameters((struct span){pattern, pattern_end});
    const char *given = name_find_parameters((struct span){text, text_end});
    return match((struct span){pattern, wanted}, (struct span){text, given}, variables) &&
           match((struct span){wanted, pattern_end}, (struct span){given, text_end}, variables);
}
