/* A profile of all that some assemblies define. Under --partial or profile-only, a compiler gives
 * no code to an assembly that the profile does not mention. */
#include "profile/profile.h"
#include "types/references.h"
#include "types/resolve.h"

#include <netpgo/create.h>

/* `shared` for each parameter of a type or method; NULL if one of them takes only structs. */
static const struct type_list *shared_arguments(const struct metadata *file, uint32_t token,
                                                const struct type *shared)
{
    AUTO_VEC VEC(const struct type *) arguments = {0};
    struct token_range parameters = metadata_generic_params_of(file, token);
    for (uint32_t each = parameters.first; each < parameters.end; each++) {
        if (metadata_generic_param(file, each).flags & CONSTRAINED_TO_STRUCTS)
            return NULL;
        vec_push(&arguments, shared);
    }
    return type_list_of(shared->system, arguments.items, arguments.count);
}

static void add_file(npgo_profile *profile, const struct metadata *file,
                     struct npgo_assemblies_summary *summary)
{
    const struct type *shared = profile_is_for_mono(profile)
                                    ? type_primitive(profile->types, ELEMENT_OBJECT)
                                    : type_canon(profile->types);
    AUTO_PTR(scope_close) const struct assembly *scope = scope_open(profile->types, file);
    struct token_range methods = metadata_all(file, TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end; token++) {
        const struct method *method =
            metadata_method_def(file, token).rva ? resolve_method_as_named(scope, token) : NULL;
        if (!method)
            continue;
        const struct type_list *of_type =
            shared_arguments(file, metadata_owner_of(file, token), shared);
        const struct type_list *own = shared_arguments(file, token, shared);
        summary->unshared += !of_type || !own;
        method = own ? method_instance(method, type_instance(method->owner, of_type), own) : NULL;
        if (method)
            profile_add(profile, method);
    }
}

npgo_error *npgo_profile_add_assemblies(npgo_profile *profile,
                                        const struct npgo_assemblies *assemblies,
                                        struct npgo_assemblies_summary *summary)
{
    AUTO_PTR(references_free) struct references *files = references_new();
    TRY(references_add_all(files, assemblies->references, assemblies->count));
    if (assemblies->output)
        TRY(references_spare(files, assemblies->output));
    struct npgo_assemblies_summary added = {0};
    size_t before = profile->entries.count;
    const char *name;
    for (uint32_t number = 1; (name = references_name_at(files, number)); number++) {
        struct candidates builds = references_named(files, name);
        for (size_t i = 0; i < builds.count; i++)
            add_file(profile, builds.items[i], &added);
    }
    added.methods = profile->entries.count - before;
    if (summary)
        *summary = added;
    return NULL;
}

npgo_error *npgo_profile_create_from_assemblies(const struct npgo_assemblies *assemblies,
                                                const struct npgo_assemblies *references,
                                                const struct npgo_log *log, npgo_profile **profile,
                                                struct npgo_assemblies_summary *summary)
{
    AUTO_VEC VEC(const char *) paths = {0};
    for (size_t i = 0; i < assemblies->count; i++)
        vec_push(&paths, assemblies->references[i]);
    for (size_t i = 0; references && i < references->count; i++)
        vec_push(&paths, references->references[i]);
    struct npgo_assemblies all = {paths.items, paths.count, assemblies->output};
    AUTO_PTR(npgo_profile_free) npgo_profile *made = NULL;
    TRY(profile_new_against(&all, log, &made));
    TRY(npgo_profile_add_assemblies(made, assemblies, summary));
    if (!made->entries.count)
        return error_new("no method can be written: these assemblies have none with a body, or are "
                         "not .NET assemblies");
    *profile = TAKE(made);
    return NULL;
}
