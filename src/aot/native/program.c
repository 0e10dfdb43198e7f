/* Interning and marking atoms. */
#include "aot/app/frameworks.h"
#include "aot/native/managed.h"
#include "base/pool.h"

enum {
    SHARD_COUNT = 64,
    ATOMS_FOR_A_THREAD = 16, /* fewer are built sooner than a thread starts */
    /* A generic method that reaches itself with ever deeper arguments has no end. */
    MOST_DEEPENINGS = 5,
    ANCESTORS_EXAMINED = 200,
};

struct atom_shard {
    uv_mutex_t lock;
    struct interner keys;
    atom_vec atoms;
};

static enum origin at_home(const void *context, const struct assembly *assembly)
{
    (void)context;
    (void)assembly;
    return ORIGIN_HOME;
}

/* So that needs name their type, and no handle is taken. */
static bool expects_no_type(const void *context, const struct type *type)
{
    (void)context;
    (void)type;
    return false;
}

void program_begin(struct program *program, unsigned workers)
{
    uv_mutex_init(&program->pdb_lock);
    program->shards = NEW_ARRAY(struct atom_shard, SHARD_COUNT);
    for (unsigned i = 0; i < SHARD_COUNT; i++)
        uv_mutex_init(&program->shards[i].lock);
    program->workers = NEW_ARRAY(struct worker, workers);
    program->worker_count = workers;
    for (struct worker *worker = program->workers; workers--; worker++) {
        worker->program = program;
        worker->lowering = lowering_new(program->system);
        worker->generator = generator_new(program->target);
        worker->target = (struct lower_target){.machine = program->target,
                                               .layouts = program->layouts,
                                               .context = worker,
                                               .origin_of = at_home,
                                               .expects_type = expects_no_type,
                                               .whole_program = &WHOLE_PROGRAM};
    }
}

static void worker_free(struct worker *worker)
{
    lowering_free(worker->lowering);
    generator_free(worker->generator);
    arena_free(&worker->arena);
    vec_free(&worker->symbols);
    vec_free(&worker->companions);
    vec_free(&worker->relocations);
    buffer_free(&worker->bytes);
    buffer_free(&worker->name);
    buffer_free(&worker->key);
    vec_free(&worker->points);
    vec_free(&worker->lines);
}

void program_free(struct program *program)
{
    if (!program->shards)
        return;
    for (unsigned i = 0; i < program->worker_count; i++)
        worker_free(&program->workers[i]);
    for (struct atom_shard *shard = program->shards; shard < program->shards + SHARD_COUNT;
         shard++) {
        uv_mutex_destroy(&shard->lock);
        interner_free(&shard->keys);
        vec_free(&shard->atoms);
    }
    VEC_EACH (pdb, &program->open_pdbs)
        pdb_close(*pdb);
    vec_free(&program->open_pdbs);
    map_free(&program->pdbs);
    uv_mutex_destroy(&program->pdb_lock);
    map_free(&program->started_modules);
    managed_free(program);
    vec_free(&program->marked);
    graph_free(&program->graph);
    free(program->workers);
    free(program->shards);
}

const struct type *core_type(const struct program *program, const char *namespace, const char *name)
{
    return type_named(assembly_core(program->system), namespace, name);
}

bool program_is_framework(const struct program *program, const struct assembly *assembly)
{
    const struct metadata *file = assembly_metadata(assembly);
    size_t length = strlen(program->framework);
    /* A self-contained app lies in its framework's folder. */
    return file && !strncmp(file->path, program->framework, length) &&
           frameworks_own_name(file->name);
}

struct atom *atom_with_text(struct worker *worker, struct atom_key key, struct bytes text)
{
    struct buffer *whole = &worker->key;
    whole->size = 0;
    buffer_append(whole, &key, sizeof key);
    buffer_append(whole, text.data, text.size);
    struct atom_shard *shard =
        &worker->program->shards[hash_bytes(whole->data, whole->size) >> 32 & (SHARD_COUNT - 1)];
    uv_mutex_lock(&shard->lock);
    uint32_t id = interner_add(&shard->keys, whole->data, whole->size);
    if (id > shard->atoms.count) {
        struct atom *made = ARENA_NEW(&worker->arena, struct atom);
        made->key = key;
        made->text = (struct bytes){interner_bytes(&shard->keys, id).data + sizeof key, text.size};
        vec_push(&shard->atoms, made);
    }
    struct atom *atom = shard->atoms.items[id - 1];
    uv_mutex_unlock(&shard->lock);
    return atom;
}

struct atom *atom_of(struct worker *worker, struct atom_key key)
{
    return atom_with_text(worker, key, (struct bytes){0});
}

struct atom *import_atom(struct worker *worker, const char *name)
{
    static const struct atom_kind IMPORT = {0};
    return atom_with_text(worker, (struct atom_key){&IMPORT}, bytes_of(name));
}

static unsigned depth_of(const struct method *method)
{
    return MAX_OF(method->owner->depth, method->arguments->depth);
}

static bool expands_for_ever(const struct graph *graph, const struct method *method,
                             uint32_t parent)
{
    unsigned depth = depth_of(method), deepenings = 0;
    for (unsigned i = 0; parent && i < ANCESTORS_EXAMINED && depth + deepenings > MOST_DEEPENINGS;
         i++) {
        const struct node *node = &graph->nodes.items[parent - 1];
        if (node->method->definition == method->definition && depth_of(node->method) < depth) {
            depth = depth_of(node->method);
            deepenings++;
        }
        parent = node->parent;
    }
    return deepenings > MOST_DEEPENINGS;
}

static void start_module(struct program *program, const struct atom *atom, const struct type *owner)
{
    const struct assembly *assembly = type_assembly(owner);
    if ((*map_slot(&program->started_modules, assembly->id))++ ||
        program_is_framework(program, assembly))
        return;
    struct atom *initializer = module_initializer_atom(program->workers, assembly);
    if (initializer)
        program_mark(program, initializer, atom->position, NULL);
}

void program_mark(struct program *program, struct atom *atom, uint32_t parent, const char *cause)
{
    if (atom->is_marked)
        return;
    atom->is_marked = true;
    atom->position = parent;
    vec_push(&program->marked, atom);
    const struct method *method = atom->key.method;
    if (atom->key.field) /* its assembly's code may all have been inlined */
        start_module(program, atom, atom->key.field->owner);
    if (!method)
        return;
    graph_add(&program->graph, method, parent, cause ? cause : "is needed by");
    atom->position = graph_find(&program->graph, method);
    if (expands_for_ever(&program->graph, method, parent))
        atom->refusal = "it uses itself with ever deeper generic arguments";
    start_module(program, atom, method->owner);
}

static npgo_error *build_one(void *context, size_t index, unsigned worker)
{
    struct program *program = context;
    atom_build(&program->workers[worker], program->marked.items[program->built + index]);
    return NULL;
}

/* The likely cause when a type or member is missing. */
static void name_absent_assemblies(const struct method *method, struct buffer *text)
{
    const struct assembly *scope = type_assembly(method->owner);
    struct token_range rows = metadata_all(assembly_metadata(scope), TABLE_ASSEMBLY_REF);
    for (uint32_t token = rows.first; token < rows.end; token++) {
        const struct assembly *wanted = resolve_assembly(scope, token);
        if (wanted && !assembly_metadata(wanted))
            buffer_format(text, "The assembly %s was not found; name it with --reference\n",
                          assembly_name(wanted));
    }
}

static npgo_error *explain_refusal(const struct program *program, const struct atom *atom)
{
    AUTO(buffer_free) struct buffer text = {0};
    if (atom->key.method)
        buffer_format(&text, "cannot compile a method: %s\n  ", atom->refusal);
    else
        buffer_format(&text, "cannot compile %s: %s\n  needed by ", atom->symbol.name,
                      atom->refusal);
    if (atom->position)
        graph_explain(&program->graph, atom->position - 1, &text);
    if (atom->key.method && method_token(atom->key.method) && !strcmp(atom->refusal, LOWER_MISSING))
        name_absent_assemblies(atom->key.method, &text);
    return error_new("%.*s", (int)text.size - 1, buffer_string(&text));
}

static void mark_targets(struct program *program, const struct atom *atom)
{
    for (uint32_t i = 0; i < atom->symbol.relocation_count; i++) {
        const struct object_relocation *relocation = &atom->symbol.relocations[i];
        program_mark(program, (struct atom *)relocation->target, atom->position,
                     relocation->kind == RELOCATION_CALL ? "is called by" : NULL);
    }
    for (uint32_t i = 0; i < atom->companion_count; i++)
        program_mark(program, atom->companions[i], atom->position, NULL);
}

static void warn_of_catch(const struct program *program, const struct atom *atom)
{
    if (atom->has_catch && !program_is_framework(program, type_assembly(atom->key.method->owner)))
        log_write(program->log, NPGO_LOG_WARNING,
                  "%s will catch nothing: without the runtime library, a throw aborts",
                  atom->symbol.name);
}

npgo_error *program_build(struct program *program)
{
    while (program->built < program->marked.count) {
        size_t end = program->marked.count, count = end - program->built;
        TRY(pool_run(MIN_OF(program->worker_count, count / ATOMS_FOR_A_THREAD + 1), count,
                     build_one, program));
        for (; program->built < end; program->built++) {
            const struct atom *atom = program->marked.items[program->built];
            if (atom->refusal)
                return explain_refusal(program, atom);
            warn_of_catch(program, atom);
            mark_targets(program, atom);
        }
        if (program->built == program->marked.count)
            managed_mark(program);
    }
    return NULL;
}
