/* Methods as Mono's events describe them:
 *
 *     System.Collections.Generic.Dictionary.Enumerator<System.Int32,System.String>
 *     bool(int,string&)
 *
 * Nesting looks like a namespace and the signature is instantiated, so neither can be parsed back.
 * Instead we spell what the tokens lead to, as Mono would, and compare. */
#include "profile/convert/resolver.h"
#include "profile/mono.h"
#include "types/resolve.h"

static struct resolved_method failed(enum npgo_omission omission, uint32_t culprit)
{
    return (struct resolved_method){NULL, {omission, culprit}};
}

/* CoreCLR puts spaces before the parameters. Without rundown, nothing else tells the two apart. */
bool resolver_is_mono(const struct resolver *resolver, const struct model_method *traced)
{
    const char *signature = model_name(resolver->model, traced->signature);
    const char *open = strchr(signature, '(');
    return traced->name && open && open > signature && !strstr(signature, " (");
}

static void spell_type(struct buffer *out, const struct type *type)
{
    if (type->kind == TYPE_NAMED) {
        if (type->enclosing)
            spell_type(out, type->enclosing);
        else
            buffer_text(out, type->namespace);
        buffer_text(out, type->enclosing || *type->namespace ? "." : "");
        buffer_append(out, type->name, strcspn(type->name, "`"));
    } else if (type->kind == TYPE_INSTANCE) {
        spell_type(out, type->generic);
        for (uint32_t i = 0; i < type->arguments->count; i++) {
            buffer_u8(out, i ? ',' : '<');
            spell_type(out, type->arguments->items[i]);
        }
        buffer_u8(out, '>');
    } else if (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY) {
        spell_type(out, type->element);
        buffer_text(out, type->number == 1 ? "[*" : "[");
        for (uint32_t i = 1; i < type->number; i++)
            buffer_u8(out, ',');
        buffer_u8(out, ']');
    }
}

/* What follows the type's spelling in the traced name; NULL if the name does not start with it. */
static const char *after_type(struct resolver *resolver, const struct model_method *traced,
                              const struct type *type)
{
    const char *name = model_name(resolver->model, traced->type_name);
    resolver->scratch.size = 0;
    spell_type(&resolver->scratch, type);
    size_t size = resolver->scratch.size;
    return strncmp(name, buffer_string(&resolver->scratch), size) == 0 ? name + size : NULL;
}

static uint32_t count_arguments(const char *list)
{
    uint32_t count = *list == '<';
    for (int depth = 0; *list; list++) {
        depth += (*list == '<' || *list == '[') - (*list == '>' || *list == ']');
        count += depth == 1 && *list == ',';
    }
    return count;
}

static bool is_named_owner(struct resolver *resolver, const struct model_method *traced,
                           const struct type *type)
{
    const char *rest = type ? after_type(resolver, traced, type) : NULL;
    return rest && (!*rest || *rest == '<') && count_arguments(rest) == type_arity(type);
}

static const struct type *search_owner(struct resolver *resolver, const struct model_method *traced)
{
    const struct assembly *assembly = resolver->assemblies[traced->assembly];
    const char *name = model_name(resolver->model, traced->type_name);
    struct token_range tokens = metadata_all(assembly_metadata(assembly), TABLE_TYPE_DEF);
    for (uint32_t token = tokens.first; token < tokens.end; token++) {
        const char *own = metadata_name_of(assembly_metadata(assembly), token);
        if (memmem(name, strlen(name), own, strcspn(own, "`")) &&
            is_named_owner(resolver, traced, resolve_type(assembly, token, NULL)))
            return resolve_type(assembly, token, NULL);
    }
    return NULL;
}

/* What a type's tokens lead to, proven or not; NULL for a pointer or a variable. */
static const struct type *take_at_its_word(struct resolver *resolver, uint32_t id, bool confirms)
{
    const struct model_type *shape = type_table_type(&resolver->model->types, id);
    struct model_list ids = type_table_list(&resolver->model->types, shape->arguments);
    AUTO_VEC VEC(const struct type *) parts = {0};
    for (size_t i = 0; i < ids.count; i++)
        vec_push(&parts, take_at_its_word(resolver, ids.items[i], confirms));
    if (shape->kind == MODEL_TYPE_VECTOR && parts.count)
        return type_vector(parts.items[0]);
    if (shape->kind == MODEL_TYPE_ARRAY && parts.count)
        return type_array(parts.items[0], shape->rank);
    if (shape->kind != MODEL_TYPE_DEFINITION)
        return NULL;
    const struct type *definition =
        resolve_type(resolver->assemblies[shape->assembly], shape->token, NULL);
    if (confirms)
        resolver_confirm(resolver, shape, definition);
    return type_instance(definition, type_list_of(resolver->types, parts.items, parts.count));
}

/* The name proves the owner's token, and if it fits in full, those of its arguments too. */
static void confirm_owner(struct resolver *resolver, const struct model_method *traced,
                          const struct type *definition)
{
    resolver_confirm(resolver, type_table_type(&resolver->model->types, traced->owner), definition);
    const struct type *claimed = take_at_its_word(resolver, traced->owner, false);
    const char *rest = claimed ? after_type(resolver, traced, claimed) : NULL;
    if (rest && !*rest)
        take_at_its_word(resolver, traced->owner, true);
}

struct resolved_method resolver_weigh_mono(struct resolver *resolver,
                                           const struct model_method *traced)
{
    const struct assembly *assembly =
        traced->assembly ? resolver->assemblies[traced->assembly] : NULL;
    if (!assembly)
        return (struct resolved_method){NULL, resolver_doubt(resolver, traced->assembly)};
    const struct metadata *file = assembly_metadata(assembly);
    const char *name = model_name(resolver->model, traced->name);
    const struct type *owner = resolve_type(assembly, metadata_owner_of(file, traced->token), NULL);
    if (!is_named_owner(resolver, traced, owner) ||
        strcmp(metadata_name_of(file, traced->token), name) != 0) {
        resolver->is_contradicted[traced->assembly] = true;
        owner = search_owner(resolver, traced);
    }
    const struct method *namesake = method_next_named(owner, name, NULL);
    if (owner && traced->owner)
        confirm_owner(resolver, traced, owner);
    return namesake ? (struct resolved_method){namesake, RESOLVED}
                    : failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
}

static struct resolved_type instantiate_owner(struct resolver *resolver,
                                              const struct model_method *traced,
                                              const struct type *definition)
{
    const struct type_list *arguments = NULL;
    uint32_t list =
        traced->owner ? type_table_type(&resolver->model->types, traced->owner)->arguments : 0;
    struct outcome outcome = resolver_list(resolver, list, &arguments);
    if (!arguments)
        return (struct resolved_type){NULL, outcome};
    const struct type *owner = type_instance(definition, arguments);
    if (!owner || type_arity(definition) != arguments->count)
        return (struct resolved_type){NULL, {NPGO_OMITTED_NO_ARGUMENTS}};
    const char *rest = after_type(resolver, traced, owner);
    return rest && !*rest
               ? (struct resolved_type){owner, RESOLVED}
               : (struct resolved_type){NULL, {NPGO_OMITTED_OTHER_BUILD, traced->assembly}};
}

static bool has_traced_signature(struct resolver *resolver, const struct model_method *traced,
                                 const struct method *method)
{
    resolver->scratch.size = 0;
    return mono_spell_signature(&resolver->scratch, method) &&
           strcmp(buffer_string(&resolver->scratch),
                  model_name(resolver->model, traced->signature)) == 0;
}

struct resolved_method resolver_finish_mono(struct resolver *resolver,
                                            const struct model_method *traced,
                                            const struct method *namesake)
{
    const struct type_list *arguments = NULL;
    struct resolved_type owner = instantiate_owner(resolver, traced, namesake->owner);
    struct outcome outcome =
        owner.type ? resolver_list(resolver, traced->arguments, &arguments) : owner.outcome;
    if (!arguments)
        return (struct resolved_method){NULL, outcome};
    bool is_trusted = resolver_doubt(resolver, traced->assembly).omission == NOT_OMITTED;
    struct resolved_method result = failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
    for (unsigned matches = 0; namesake;
         namesake = method_next_named(owner.type, namesake->name, namesake)) {
        const struct method *method = method_instance(namesake, owner.type, arguments);
        bool is_whole = method && method->declared->arity == arguments->count;
        if (is_trusted && method_token(namesake) == traced->token)
            return is_whole ? (struct resolved_method){method, RESOLVED}
                            : failed(NPGO_OMITTED_NO_ARGUMENTS, 0);
        if (is_whole && has_traced_signature(resolver, traced, method))
            result = matches++ ? failed(NPGO_OMITTED_AMBIGUOUS, 0)
                               : (struct resolved_method){method, RESOLVED};
    }
    return result;
}
