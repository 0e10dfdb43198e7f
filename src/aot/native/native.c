/* One compilation from start to end: open the assemblies, mark and build, order, write. */
#include "aot/app/frameworks.h"
#include "aot/mark/mark.h"
#include "aot/native/exports.h"
#include "base/output.h"
#include "base/pool.h"
#include "types/references.h"
#include "types/spell.h"

#include <netpgo/native.h>

enum { FRAMEWORK_VERSION = 10 };

struct npgo_native {
    struct references *references;
    string_vec frameworks;
    const struct assembly *assembly;
    struct program program;
    struct exports exports;
    struct graph profiled; /* in the order of the text */
    VEC(const char *) imports;
    struct buffer answer;
    struct npgo_native_summary summary;
};

void npgo_native_free(npgo_native *native)
{
    if (!native)
        return;
    buffer_free(&native->answer);
    vec_free(&native->imports);
    graph_free(&native->profiled);
    exports_free(&native->exports);
    program_free(&native->program);
    if (native->program.system) {
        layouts_free(native->program.layouts);
        type_system_free(native->program.system);
    }
    if (native->references)
        references_free(native->references);
    string_vec_free(&native->frameworks);
    free(native);
}
DEFINE_AUTO_PTR(npgo_native_free, npgo_native)

/* Inside an object, code keeps one convention on every system; windows.c adapts at its edges. */
static const char CODE_TARGET[] = "linux-x64";
enum { DOTNET_MAJOR = 10 };

static npgo_error *choose_format(const char *target, enum object_format *format)
{
    static const char *const TARGETS[] = {
        [OBJECT_ELF] = "linux-x64", [OBJECT_COFF] = "win-x64", [OBJECT_MACHO] = "osx-x64"};
    for (*format = 0; *format < COUNT_OF(TARGETS); (*format)++)
        if (!target || !strcmp(target, TARGETS[*format]))
            return NULL;
    return error_usage("native objects are for linux-x64, win-x64 or osx-x64, not '%s'", target);
}

static npgo_error *check_framework(const struct program *program, const struct metadata *input)
{
    const struct metadata *core = assembly_metadata(assembly_core(program->system));
    if (!core || metadata_assembly(core, token_of(TABLE_ASSEMBLY, 1)).major != FRAMEWORK_VERSION)
        return error_new("%s does not hold .NET 10's " CORE_LIBRARY ".dll", program->framework);
    if (metadata_find_attribute(input, token_of(TABLE_ASSEMBLY, 1),
                                "System.Runtime.CompilerServices", "ReferenceAssemblyAttribute"))
        return error_new("%s is a reference assembly, which has no code. Name the one in bin",
                         input->path);
    return NULL;
}

static npgo_error *open_assemblies(npgo_native *native, const char *path,
                                   const struct npgo_native_options *options)
{
    struct program *program = &native->program;
    AUTO_FREE char *folder = path_folder(path);
    const struct metadata *input;
    if (file_is_folder(path))
        return error_usage("%s is a folder; --native takes one assembly", path);
    native->references = references_new();
    TRY(references_open(native->references, path, &input));
    if (options->framework)
        vec_push(&native->frameworks, str_copy(options->framework));
    else
        TRY(frameworks_find(&(struct framework_search){folder, .platform = platform_of_host()},
                            &native->frameworks));
    program->framework = native->frameworks.items[0];
    TRY(references_add_all(native->references, options->references, options->reference_count));
    TRY(references_add(native->references, program->framework));
    /* The input need not be called .dll, so its folder may seem empty. */
    npgo_error_free(references_add(native->references, folder));

    program->target = target_find(CODE_TARGET, DOTNET_MAJOR);
    program->system = type_system_new(references_load, native->references);
    program->layouts = target_layouts_new(program->target);
    native->assembly = assembly_bind(program->system, input);
    if (!native->assembly)
        return error_new("%s has the name of a part of the framework", path);
    return check_framework(program, input);
}

static npgo_error *spare_inputs(const npgo_native *native, const char *output,
                                const struct npgo_native_options *options)
{
    const char *outputs[] = {output, options->header, options->map};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (!outputs[i])
            continue;
        TRY(references_spare(native->references, outputs[i]));
        if (options->roots)
            TRY(output_spares(outputs[i], options->roots));
        for (size_t each = 0; each < options->profile_count; each++)
            TRY(output_spares(outputs[i], options->profiles[each]));
        for (size_t other = 0; other < i; other++)
            if (outputs[other] &&
                (!strcmp(outputs[i], outputs[other]) || file_same(outputs[i], outputs[other])))
                return error_usage("%s is named for two outputs", outputs[i]);
    }
    return NULL;
}

static const struct method *wants_any(void *context, const struct method *method)
{
    (void)context;
    return method;
}

static npgo_error *read_profiles(npgo_native *native, const struct npgo_native_options *options)
{
    for (size_t i = 0; i < options->profile_count; i++) {
        AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
        TRY(profile_load(options->profiles[i], native->program.system, options->log, &profile));
        mark_profile(&(struct marker){&native->profiled, wants_any}, profile, 1);
    }
    return NULL;
}

struct ranked {
    uint32_t rank, order;
    struct object_symbol *symbol;
};

static int by_rank(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->rank != b->rank ? ORDER_OF(a->rank, b->rank) : ORDER_OF(a->order, b->order);
}

/* Without a profile, symbols stay in the order of their marking. */
static void order_symbols(const npgo_native *native, bool has_profile,
                          struct object_symbol **symbols)
{
    AUTO_VEC VEC(struct ranked) hot = {0};
    VEC_EACH (each, &native->program.marked) {
        struct object_symbol *symbol = &(*each)->symbol;
        const struct method *method = (*each)->key.method;
        uint32_t rank = 0;
        if (has_profile && method && symbol->section == SECTION_TEXT) {
            const struct method *shared = method_canonical(method);
            rank = shared ? graph_find(&native->profiled, shared) : 0;
            symbol->section = rank ? SECTION_HOT_TEXT : SECTION_COLD_TEXT;
        }
        if (rank)
            vec_push(&hot, {rank, hot.count, symbol});
        else
            *symbols++ = symbol;
    }
    vec_sort(&hot, by_rank);
    VEC_EACH (each, &hot)
        *symbols++ = each->symbol;
    if (has_profile && !hot.count)
        log_write(native->program.log, NPGO_LOG_WARNING,
                  "the profile has none of the compiled methods, so all of them count as cold");
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void summarize(npgo_native *native)
{
    struct npgo_native_summary *summary = &native->summary;
    VEC_EACH (each, &native->program.marked) {
        const struct object_symbol *symbol = &(*each)->symbol;
        summary->method_count += (*each)->key.kind == &METHOD_ATOM;
        if (symbol->section == SECTION_IMPORTED)
            vec_push(&native->imports, symbol->name);
        else if (symbol->section <= SECTION_COLD_TEXT)
            summary->code_size += symbol->size;
        else
            summary->data_size += symbol->size;
    }
    vec_sort(&native->imports, by_text);
    summary->export_count = native->exports.list.count;
    summary->imports = native->imports.items;
    summary->import_count = native->imports.count;
}

static npgo_error *write_outputs(npgo_native *native, const char *output,
                                 const struct npgo_native_options *options)
{
    struct program *program = &native->program;
    AUTO(buffer_free) struct buffer file = {0}, header = {0}, map = {0};
    AUTO_FREE struct object_symbol **symbols =
        NEW_ARRAY(struct object_symbol *, program->marked.count);
    order_symbols(native, options->profile_count, symbols);
    struct object object = {program->format, assembly_name(native->assembly), symbols,
                            program->marked.count, program->target->processor};
    TRY(object_write(&object, program->worker_count, &file));
    native->summary.file_size = file.size;
    if (options->header) {
        TRY(header_write(&native->exports, program, object.name, &header));
        TRY(output_write_file(options->header, buffer_bytes(&header)));
    }
    if (options->map) {
        map_write(program, &map);
        TRY(output_write_file(options->map, buffer_bytes(&map)));
    }
    return output_write_file(output, buffer_bytes(&file));
}

static double lap(uint64_t *clock)
{
    uint64_t before = *clock;
    *clock = uv_hrtime();
    return (double)(*clock - before) / 1e9;
}

npgo_error *npgo_native_compile(const char *assembly, const char *output,
                                const struct npgo_native_options *options, npgo_native **result)
{
    static const struct npgo_native_options DEFAULTS = {0};
    AUTO_PTR(npgo_native_free) npgo_native *native = NEW(npgo_native);
    struct program *program = &native->program;
    uint64_t clock = uv_hrtime();
    options = options ? options : &DEFAULTS;
    program->log = options->log;
    TRY(choose_format(options->target, &program->format));
    program->has_runtime = options->runtime;
    if (options->runtime && program->format != OBJECT_ELF)
        return error_usage("the runtime library is for linux-x64 only, not %s", options->target);
    TRY(open_assemblies(native, assembly, options));
    TRY(spare_inputs(native, output, options));
    TRY(read_profiles(native, options));
    native->summary.open_seconds = lap(&clock);

    program_begin(program,
                  options->jobs ? options->jobs : MIN_OF(pool_core_count(), MOST_DEFAULT_JOBS));
    TRY(exports_mark(&native->exports, program, native->assembly, options->roots));
    TRY(program_build(program));
    native->summary.compile_seconds = lap(&clock);

    TRY(write_outputs(native, output, options));
    summarize(native);
    native->summary.write_seconds = lap(&clock);
    if (result)
        *result = TAKE(native);
    return NULL;
}

const struct npgo_native_summary *npgo_native_summary(const npgo_native *native)
{
    return &native->summary;
}

const char *npgo_native_why(npgo_native *native, const char *text)
{
    const struct graph *graph = &native->program.graph;
    native->answer.size = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (method_name_holds(graph->nodes.items[i].method, text))
            graph_explain(graph, i, &native->answer);
    }
    return buffer_string(&native->answer);
}
