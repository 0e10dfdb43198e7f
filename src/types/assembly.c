/* The system's life, assemblies and their binding, and each file's index of type names. */
#include "base/fatal.h"
#include "base/hash.h"
#include "types/system.h"

/* Names that differ only past this many bytes share a hash. */
enum { HASHED_NAME_SIZE = 1024 };
enum { MEMOS_A_PAGE = 32 };

struct name_index {
    size_t mask;
    struct name_slot {
        uint32_t token, enclosing, hash;
    } slots[];
};

struct type_system *type_system_new(assembly_loader *loader, void *context)
{
    struct type_system *system = NEW(struct type_system);
    fatal_unless_made(uv_mutex_init(&system->loader_lock));
    system->loader = loader;
    system->loader_context = context;
    intern_open(system);
    system->core = assembly_named(system, CORE_LIBRARY);
    system->canon_library = assembly_named(system, CANON_LIBRARY);
    types_add_built_in(system);
    return system;
}

static size_t page_count(const struct metadata *file, enum table table)
{
    return (file->row_counts[table] + MEMOS_A_PAGE - 1) / MEMOS_A_PAGE;
}

static void memo_table_free(struct memo_table *memos, size_t count)
{
    _Atomic(void *) *pages = memos->pages;
    for (size_t i = 0; pages && i < count; i++)
        free(pages[i]);
    free((void *)pages);
}

static void scope_release(struct scope *scope)
{
    free(scope->names);
    free((void *)scope->recent_references);
    for (enum table table = 0; table < TABLE_COUNT; table++)
        memo_table_free(&scope->memos[table], page_count(scope->file, table));
    memo_table_free(&scope->field_references, page_count(scope->file, TABLE_MEMBER_REF));
}

void type_system_free(struct type_system *system)
{
    VEC_EACH (scope, &system->bound)
        scope_release(*scope);
    VEC_EACH (file, &system->owned_files)
        metadata_close(*file);
    vec_free(&system->bound);
    vec_free(&system->owned_files);
    intern_close(system);
    uv_mutex_destroy(&system->loader_lock);
    free(system);
}

char *assembly_fold_name(const char *name)
{
    char *folded = str_copy(name);
    for (char *at = folded; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return folded;
}

const struct assembly *assembly_named(struct type_system *system, const char *name)
{
    AUTO_FREE char *folded = assembly_fold_name(name);
    struct scope scope = {{system}, intern_name(system, folded), intern_name(system, name)};
    return intern(system, INTERN_ASSEMBLIES, (const void *)&scope.folded_name,
                  sizeof scope.folded_name, &scope, sizeof scope);
}

const struct assembly *assembly_core(struct type_system *system)
{
    return system->core;
}

/* Gives an unsettled assembly `file`, or else what the loader finds. */
static const struct metadata *settle(struct scope *scope, const struct metadata *file)
{
    struct type_system *system = scope->assembly.system;
    uv_mutex_lock(&system->loader_lock);
    if (!scope->settled) {
        if (!file && system->loader && &scope->assembly != system->canon_library)
            file = system->loader(system->loader_context, scope->first_name);
        scope->file = file;
        if (file)
            vec_push(&system->bound, scope);
        scope->settled = true;
    }
    uv_mutex_unlock(&system->loader_lock);
    return scope->file;
}

const struct assembly *assembly_bind(struct type_system *system, const struct metadata *file)
{
    const struct assembly *assembly = assembly_named(system, file->name);
    return settle(scope_of(assembly), file) == file ? assembly : NULL;
}

npgo_error *assembly_add(struct type_system *system, const char *path,
                         const struct assembly **assembly)
{
    AUTO_PTR(metadata_close) struct metadata *file = NULL;
    TRY(metadata_open(path, &file));
    *assembly = assembly_bind(system, file);
    if (!*assembly)
        return error_new("%s: another assembly is already in use as %s", path, file->name);
    uv_mutex_lock(&system->loader_lock);
    vec_push(&system->owned_files, TAKE(file));
    uv_mutex_unlock(&system->loader_lock);
    return NULL;
}

const struct metadata *assembly_metadata(const struct assembly *assembly)
{
    if (!assembly)
        return NULL;
    struct scope *scope = scope_of(assembly);
    return scope->settled ? scope->file : settle(scope, NULL);
}

const char *assembly_name(const struct assembly *assembly)
{
    const struct metadata *file = assembly_metadata(assembly);
    return file ? file->name : scope_of(assembly)->first_name;
}

const struct assembly *scope_open(struct type_system *system, const struct metadata *file)
{
    struct scope *scope = NEW(struct scope);
    scope->assembly = (struct assembly){system, UINT32_MAX};
    scope->file = file;
    scope->settled = true;
    scope->recent_references = NEW_ARRAY(_Atomic uint32_t, file->row_counts[TABLE_MEMBER_REF]);
    return &scope->assembly;
}

void scope_close(const struct assembly *scope)
{
    scope_release(scope_of(scope));
    free(scope_of(scope));
}

/* The array at `place`; whichever thread comes first makes it. */
static void *pointers_at(_Atomic(void *) *place, size_t count)
{
    void *known = *place;
    if (known)
        return known;
    void *made = mem_new(count, sizeof(void *));
    if (atomic_compare_exchange_strong(place, &known, made))
        return made;
    free(made);
    return known;
}

static token_memo *memo_in(const struct assembly *scope, struct memo_table *memos, enum table table,
                           uint32_t token)
{
    const struct metadata *file = assembly_metadata(scope);
    if (!file || !metadata_has(file, table, token))
        return NULL;
    uint32_t index = token_row(token) - 1;
    _Atomic(void *) *pages = pointers_at(&memos->pages, page_count(file, table));
    token_memo *page = pointers_at(&pages[index / MEMOS_A_PAGE], MEMOS_A_PAGE);
    return &page[index % MEMOS_A_PAGE];
}

token_memo *scope_memo(const struct assembly *scope, uint32_t token)
{
    enum table table = token_table(token);
    return scope && table < TABLE_COUNT
               ? memo_in(scope, &scope_of(scope)->memos[table], table, token)
               : NULL;
}

token_memo *scope_field_memo(const struct assembly *scope, uint32_t token)
{
    if (token_table(token) == TABLE_FIELD)
        return scope_memo(scope, token);
    return scope ? memo_in(scope, &scope_of(scope)->field_references, TABLE_MEMBER_REF, token)
                 : NULL;
}

static uint32_t name_hash(const char *name)
{
    return hash_bytes(name, strnlen(name, HASHED_NAME_SIZE));
}

/* The slot that holds this name, or the empty one where it belongs. */
static size_t name_slot(const struct name_index *index, const struct metadata *file,
                        const struct name_slot *wanted, const char *namespace, const char *name)
{
    for (size_t i = wanted->hash & index->mask;; i = (i + 1) & index->mask) {
        struct name_slot slot = index->slots[i];
        if (!slot.token || (slot.hash == wanted->hash && slot.enclosing == wanted->enclosing &&
                            strcmp(metadata_name_of(file, slot.token), name) == 0 &&
                            strcmp(metadata_namespace_of(file, slot.token), namespace) == 0))
            return i;
    }
}

static struct name_slot name_entry(uint32_t token, uint32_t enclosing, uint32_t namespace_hash,
                                   const char *name)
{
    return (struct name_slot){
        token, enclosing, hash_u64((uint64_t)(namespace_hash + enclosing) << 32 | name_hash(name))};
}

struct indexer {
    struct name_index *index;
    const struct metadata *file;
    const char *namespace; /* of the type before, which the next one tends to share */
    uint32_t namespace_hash;
};

static void index_name(struct indexer *indexer, uint32_t token, uint32_t enclosing)
{
    enum { LOOK_AHEAD = 8 };
    const struct metadata *file = indexer->file;
    __builtin_prefetch(metadata_name_of(file, token + LOOK_AHEAD));
    const char *namespace = metadata_namespace_of(file, token),
               *name = metadata_name_of(file, token);
    if (namespace != indexer->namespace)
        indexer->namespace_hash = name_hash(indexer->namespace = namespace);
    struct name_slot entry = name_entry(token, enclosing, indexer->namespace_hash, name);
    struct name_slot *slot =
        &indexer->index->slots[name_slot(indexer->index, file, &entry, namespace, name)];
    if (!slot->token)
        *slot = entry;
}

/* One pass over the nested types costs less than a search for each type. */
static void index_definitions(struct indexer *indexer)
{
    const struct metadata *file = indexer->file;
    AUTO_FREE uint32_t *enclosing = NEW_ARRAY(uint32_t, file->row_counts[TABLE_TYPE_DEF] + 1);
    struct token_range nested = metadata_all(file, TABLE_NESTED_CLASS);
    for (uint32_t token = nested.end; token-- > nested.first;) {
        struct nested_class_row row = metadata_nested_class(file, token);
        if (metadata_has(file, TABLE_TYPE_DEF, row.nested))
            enclosing[token_row(row.nested)] = row.enclosing;
    }
    struct token_range types = metadata_all(file, TABLE_TYPE_DEF);
    for (uint32_t token = types.first; token < types.end; token++)
        index_name(indexer, token, enclosing[token_row(token)]);
}

static struct name_index *index_names(const struct metadata *file)
{
    size_t capacity = 2;
    while (capacity <
           2 * ((size_t)file->row_counts[TABLE_TYPE_DEF] + file->row_counts[TABLE_EXPORTED_TYPE]))
        capacity *= 2;
    struct name_index *index = mem_new(1, sizeof *index + capacity * sizeof index->slots[0]);
    index->mask = capacity - 1;
    struct indexer indexer = {index, file};
    index_definitions(&indexer);
    /* A nested type is forwarded along with the type around it. */
    struct token_range exported = metadata_all(file, TABLE_EXPORTED_TYPE);
    for (uint32_t token = exported.first; token < exported.end; token++)
        if (token_table(metadata_exported_type(file, token).implementation) == TABLE_ASSEMBLY_REF)
            index_name(&indexer, token, 0);
    return index;
}

uint32_t scope_find_type(const struct assembly *scope, uint32_t enclosing, const char *namespace,
                         const char *name)
{
    const struct metadata *file = assembly_metadata(scope);
    if (!file)
        return 0;
    struct name_index *index = scope_of(scope)->names;
    if (!index) {
        struct name_index *made = index_names(file);
        if (atomic_compare_exchange_strong(&scope_of(scope)->names, &index, made))
            index = made;
        else
            free(made);
    }
    struct name_slot wanted = name_entry(0, enclosing, name_hash(namespace), name);
    return index->slots[name_slot(index, file, &wanted, namespace, name)].token;
}
