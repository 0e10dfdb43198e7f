/* IL bodies: every method of an assembly is lowered and compiled, or declined. Where .NET 10 is
 * installed, its framework lets the names resolve, and so much more of each body is reached. */
#include "fuzz.h"

#include "aot/app/frameworks.h"
#include "aot/codegen/codegen.h"
#include "aot/lower/lower.h"
#include "aot/mark/mark.h"
#include "aot/r2r/body_check.h"
#include "types/references.h"

static struct references *framework(void)
{
    static struct references *references;
    if (references)
        return references;
    references = references_new();
    AUTO(string_vec_free) string_vec folders = {0};
    if (succeeded(frameworks_find(
            &(struct framework_search){FIXTURES, .platform = platform_of_host()}, &folders)))
        succeeded(references_add(references, folders.items[0]));
    succeeded(references_add(references, FIXTURES));
    return references;
}

static enum origin origin_of(const void *home, const struct assembly *assembly)
{
    if (assembly == home)
        return ORIGIN_HOME;
    return assembly == assembly_core(assembly->system) ? ORIGIN_FRAMEWORK : ORIGIN_DEPENDENCY;
}

static const struct stamp *stamp_of(const void *home, const struct assembly *dependency)
{
    (void)home;
    (void)dependency;
    static const struct stamp NONE = {0};
    return &NONE;
}

static bool expects_type(const void *home, const struct type *type)
{
    return type_assembly(type) == home;
}

static bool expects_method(const void *home, const struct method *method)
{
    return expects_type(home, method->owner);
}

static const struct method *if_it_has_body(void *context, const struct method *method)
{
    (void)context;
    bool is_whole =
        !type_missing_part(method->owner) && method->arguments->count == method->declared->arity;
    return is_whole && method_row(method).rva ? method : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_PTR(metadata_close) struct metadata *file = NULL;
    if (!succeeded(metadata_over((struct bytes){data, size}, "fuzz", &file)))
        return 0;
    AUTO_PTR(type_system_free)
    struct type_system *types = type_system_new(references_load, framework());
    const struct assembly *assembly = assembly_bind(types, file);
    if (!assembly)
        return 0;
    AUTO(graph_free) struct graph graph = {0};
    mark_assembly(&(struct marker){&graph, if_it_has_body}, assembly);
    /* Each mutation of an input goes to another target. */
    size_t target_count = 1;
    while (target_at(target_count))
        target_count++;
    const struct target *machine = target_at(hash_bytes(data, size) % target_count);
    AUTO_PTR(layouts_free) struct layouts *layouts = target_layouts_new(machine);
    AUTO_PTR(generator_free) struct generator *generator = generator_new(machine);
    struct lowering *lowering = lowering_new(types);
    struct lower_target target = {machine,      layouts,        assembly, origin_of,
                                  expects_type, expects_method, stamp_of};
    VEC_EACH (node, &graph.nodes) {
        struct lowered lowered;
        if (!lower_method(lowering, &target, node->method, &lowered))
            generator_compile(generator, lowered.function, NULL, &(const char *){NULL});
        AUTO(body_check_free) struct body_check check = {0};
        body_check_make(&check, node->method, (struct bytes){0});
    }
    lowering_free(lowering);
    return 0;
}
