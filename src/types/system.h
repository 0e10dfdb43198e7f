/* The inside of the type system, for this folder only. */
#pragma once

#include "base/hash.h"
#include "types/resolve.h"

#include <uv.h>

enum { INTERN_LANES = 16, FEW_VARIABLES = 8 };

/* Stores an answer that every thread would find alike. */
#define REMEMBER(place, answer) atomic_store_explicit(&(place), answer, memory_order_release)

enum intern_kind {
    INTERN_BLOBS,
    INTERN_ASSEMBLIES,
    INTERN_TYPES,
    INTERN_LISTS,
    INTERN_SIGNATURES,
    INTERN_METHODS,
    INTERN_FIELDS,
    INTERN_KINDS,
};

/* Objects that are identified by a run of their own bytes. Readers take no lock: a slot is filled
 * once, and a table that was outgrown stays readable until the system ends. */
struct intern_table {
    _Atomic(struct intern_slots *) slots;
    uint16_t key_offset, id_offset;

    /* What additions change lies apart from what every reader needs. */
    char gap[CACHE_LINE_SIZE];
    _Atomic uint32_t reserved; /* ids that lanes have taken; the slots have room for them all */
    char end_gap[CACHE_LINE_SIZE];
};

struct id_range {
    uint32_t next, end;
};

/* Each processor adds objects through a lane of its own, since handing a cache line to another
 * processor takes longer than all the rest of an addition. */
struct intern_lane {
    uv_mutex_t lock;
    struct arena arena;
    struct id_range ids[INTERN_KINDS];
    char gap[CACHE_LINE_SIZE];
};

enum { NOT_DEFINED = 1 /* in known_token, where 0 means "not asked yet" */ };

/* The middle two also serve as bits. */
enum category { CATEGORY_UNKNOWN, CATEGORY_REFERENCE, CATEGORY_VALUE, CATEGORY_UNDEFINED };

struct type_system {
    struct intern_table tables[INTERN_KINDS];
    struct intern_lane lanes[INTERN_LANES];

    uv_mutex_t loader_lock; /* for settling assemblies; taken before a lane's */
    assembly_loader *loader;
    void *loader_context;
    VEC(struct metadata *) owned_files;
    VEC(struct scope *) bound;
    bool checks_categories;

    const struct assembly *core, *canon_library;
    const struct type *primitives[ELEMENT_OBJECT + 1], *canon;
    const struct type *variables[2][FEW_VARIABLES]; /* of types, then of methods */
    const struct type_list *empty_list;
};

typedef _Atomic(const void *) token_memo;

/* A memo for each row of a table, in pages that are made when first needed. */
struct memo_table {
    _Atomic(void *) pages;
};

/* What an assembly really is. */
struct scope {
    struct assembly assembly;
    const char *folded_name, *first_name;
    atomic_bool settled;
    const struct metadata *file;
    /* Only in a scope from scope_open, where thousands of references share a name and signature:
     * by a hash of those two offsets, the MemberRef that was last resolved. */
    _Atomic uint32_t *recent_references;
    _Atomic(struct name_index *) names;
    struct memo_table memos[TABLE_COUNT]; /* by row: what the token means, with no context */
    struct memo_table field_references;   /* the same for MemberRefs, taken as fields */
};

static inline struct scope *scope_of(const struct assembly *assembly)
{
    return (struct scope *)assembly;
}

void intern_open(struct type_system *system);
void intern_close(struct type_system *system);
void *intern_find(const struct type_system *system, enum intern_kind kind, const void *key,
                  size_t key_size);
/* The object with this key. If it is new, `fill` holds its first `fill_size` bytes. */
void *intern(struct type_system *system, enum intern_kind kind, const void *key_bytes,
             size_t key_size, const void *fill, size_t fill_size);
const struct blob *intern_blob(struct type_system *system, struct bytes bytes);
const char *intern_name(struct type_system *system, const char *name);

/* NULL if the scope has no such row. */
token_memo *scope_memo(const struct assembly *scope, uint32_t token);
/* For a token that is taken as a field. */
token_memo *scope_field_memo(const struct assembly *scope, uint32_t token);

void types_add_built_in(struct type_system *system);
/* By its definition, or else as claimed. */
enum category type_category(const struct type *type);
/* A struct type of zeros, but for its kind. */
struct type type_blank(struct type_system *system, enum type_kind kind);
/* From the fields that identify it. */
const struct type *type_intern(struct type *parts);
const struct type *type_wrap(enum type_kind kind, const struct type *element);

/* These keep modifiers and variables. */
const struct type *decode_type_token(const struct assembly *scope, uint32_t token);
const struct signature *decode_signature(const struct assembly *scope, uint32_t blob);
const struct type *decode_field_type(const struct assembly *scope, uint32_t blob);
/* A signature that is a count and that many types, after the byte `header`. */
const struct type_list *decode_list(const struct assembly *scope, uint32_t blob, uint8_t header);

const struct type_list *type_list_plain(struct type_system *system, const struct type_list *list);
/* The method that a MethodDef defines, on its type's definition. */
const struct method *method_defined(const struct assembly *scope, uint32_t token);

enum { FEW_TYPES = 16 };

/* Room for the items of a list under construction: on the stack, for most. */
struct list_room {
    const struct type **items;
    const struct type *few[FEW_TYPES];
};

static inline void list_room_open(struct list_room *room, size_t count)
{
    room->items = count <= FEW_TYPES ? room->few : NEW_ARRAY(const struct type *, count);
}

static inline void list_room_close(struct list_room *room)
{
    if (room->items != room->few)
        free((void *)room->items);
}
