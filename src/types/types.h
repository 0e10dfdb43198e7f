/* The one type system, for the converter and the compiler.
 *
 * Assemblies, types, lists, signatures, methods and fields are interned: two are the same exactly
 * if their pointers are, and they live as long as their system. Each is identified by names, so it
 * exists without any file, which is how profiles are merged and compared. It binds to its
 * definition when first asked, and an assembly is looked for once, when first needed.
 *
 * Any thread may call anything here; finding what already exists takes no lock. An `id` is nearly
 * dense within its kind, for side tables, but depends on timing, so it must never order an output.
 *
 * A function that makes or finds an object returns NULL if given NULL for a part, if metadata is
 * malformed, or past the limits below. So build a whole type and check once. */
#pragma once

#include "metadata/metadata.h"

#include <stdatomic.h>

/* How deep a type may nest, and how many types may be written out in it. */
enum { TYPE_MOST_DEPTH = 100, TYPE_MOST_PARTS = 10000, ARRAY_MOST_RANK = 32 };

#define CORE_LIBRARY "System.Private.CoreLib"
/* The fictitious home of System.__Canon in a .mibc file. */
#define CANON_LIBRARY "System.Private.Canon"

struct type_system;

struct assembly {
    struct type_system *system;
    uint32_t id;
};

enum type_kind {
    TYPE_NAMED, /* a definition: class, struct, primitive, __Canon, or generic without arguments */
    TYPE_INSTANCE,
    TYPE_VECTOR, /* T[] */
    TYPE_ARRAY,  /* T[*], T[,] */
    TYPE_POINTER,
    TYPE_BYREF,
    TYPE_FUNCTION_POINTER,
    TYPE_VARIABLE,        /* !0 */
    TYPE_METHOD_VARIABLE, /* !!0 */
    TYPE_MODIFIED,        /* modreq or modopt */
    TYPE_PINNED,
};

/* What occurs anywhere inside a type, list or signature. */
enum type_trait { HAS_VARIABLES = 1, HAS_CANON = 2, HAS_MODIFIERS = 4 };

struct type {
    struct type_system *system;
    enum type_kind kind;
    uint32_t number; /* ARRAY: rank; variables: index; MODIFIED: 1 if required */
    union {
        struct { /* NAMED */
            const struct assembly *assembly;
            const struct type *enclosing;
            const char *namespace, *name;
        };
        struct { /* INSTANCE */
            const struct type *generic;
            const struct type_list *arguments;
        };
        struct { /* VECTOR, ARRAY, POINTER, BYREF, MODIFIED, PINNED */
            const struct type *element;
            const struct type *modifier;
            const struct blob *bounds; /* ARRAY: as in a signature; NULL for the usual zeros */
        };
        const struct signature *signature; /* FUNCTION_POINTER */
    };

    uint32_t id;
    uint16_t parts;
    uint8_t depth, traits;
    uint8_t primitive; /* ELEMENT_I4, ELEMENT_STRING, ELEMENT_OBJECT and so on, or ELEMENT_NONE */
    _Atomic uint8_t known_category, claimed_categories;
    _Atomic bool known_whole;         /* no part is missing */
    _Atomic int8_t known_initializer; /* 1 if it has one, -1 if not */
    _Atomic uint8_t known_storage;    /* see layout.h */
    _Atomic uint32_t known_token;
    _Atomic(const struct type *) known_canonical;
    _Atomic(const struct type_list *) known_interfaces, known_alone; /* the list of just itself */
    _Atomic(void *) layout;                                          /* the compiler's own */
};

struct type_list {
    uint32_t id, count;
    uint16_t parts;
    uint8_t depth, traits;
    const struct type *items[];
};

struct blob {
    size_t size;
    uint8_t data[];
};

struct signature {
    const struct type *result;
    const struct type_list *parameters; /* without `this` */
    uint32_t header;                    /* enum signature_header */
    uint32_t arity;
    uint32_t fixed_count; /* the parameters before a vararg call's sentinel; otherwise all */
    uint32_t id;
};

/* What !n and !!n stand for. A NULL context, or a NULL or empty list, leaves its variables as they
 * are. */
struct generic_context {
    const struct type_list *type_arguments, *method_arguments;
};

/* ---- The system and its assemblies */

/* Finds the file for a simple name, or returns NULL. The file must outlive the system. Calls come
 * one at a time, once a name; the loader must not call back into the system. */
typedef const struct metadata *assembly_loader(void *context, const char *name);

/* Without a loader, only what assembly_bind gives has definitions. */
struct type_system *type_system_new(assembly_loader *loader, void *context);
/* From now on, as in the runtime, an assembly's signature is malformed if it calls a class a struct
 * or the reverse. To tell, decoding one loads the assemblies that it names. */
void type_system_check_categories(struct type_system *system);
void type_system_free(struct type_system *system);
DEFINE_AUTO_PTR(type_system_free, struct type_system)

/* By simple name, ignoring case. It loads nothing, and never returns NULL. */
const struct assembly *assembly_named(struct type_system *system, const char *name);
/* The form in which simple names are compared. The caller frees it. */
char *assembly_fold_name(const char *name);
const struct assembly *assembly_core(struct type_system *system);
/* Makes `file`, which must outlive the system, the assembly of its name. NULL if that name has
 * been settled otherwise: bound to another file, or looked for in vain. */
const struct assembly *assembly_bind(struct type_system *system, const struct metadata *file);
/* Opens and binds a file, which the system then owns. */
MUST_USE npgo_error *assembly_add(struct type_system *system, const char *path,
                                  const struct assembly **assembly);
/* Asks the loader if need be. NULL if there is no file. */
const struct metadata *assembly_metadata(const struct assembly *assembly);
/* As its file spells it, or else as first seen. */
const char *assembly_name(const struct assembly *assembly);

/* ---- Making types */

/* NULL if `element` is not a whole type by itself. */
const struct type *type_primitive(struct type_system *system, enum element element);
const struct type *type_canon(struct type_system *system);
/* What a reference by this name means: forwarders are followed where there are files, and the type
 * need not exist. */
const struct type *type_named(const struct assembly *assembly, const char *namespace,
                              const char *name);
const struct type *type_nested(const struct type *enclosing, const char *namespace,
                               const char *name);
/* Like type_named, but NULL unless the type is defined. */
const struct type *type_find(const struct assembly *assembly, const char *namespace,
                             const char *name);

const struct type_list *type_list_of(struct type_system *system, const struct type *const *items,
                                     size_t count);
/* With no arguments, `generic` itself. The count is not held against the definition. */
const struct type *type_instance(const struct type *generic, const struct type_list *arguments);
const struct type *type_vector(const struct type *element);
const struct type *type_array(const struct type *element, uint32_t rank);
const struct type *type_pointer(const struct type *element);
const struct type *type_byref(const struct type *element);
const struct type *type_function_pointer(const struct signature *signature);
/* `kind` is TYPE_VARIABLE or TYPE_METHOD_VARIABLE. */
const struct type *type_variable(struct type_system *system, enum type_kind kind, uint32_t index);
/* From every field of `parts` but the id. */
const struct signature *signature_of(struct signature parts);

/* A signature known only by Mono's text for it, "void(string,int)", which is all that an
 * .aotprofile keeps. No definition has one. Its `fixed_count` is the number of parameters. */
const struct signature *signature_described(struct type_system *system, const char *text,
                                            uint32_t parameter_count, uint32_t arity);
/* That text; NULL for any other signature. */
const char *signature_description(const struct signature *signature);

/* ---- Types from types */

const struct type *type_substitute(const struct type *type, const struct generic_context *context);
const struct type_list *type_list_substitute(struct type_system *system,
                                             const struct type_list *list,
                                             const struct generic_context *context);
const struct signature *signature_substitute(const struct signature *signature,
                                             const struct generic_context *context);
/* As the runtime sees it: without custom modifiers, pinning or array bounds, at any depth, except
 * inside a function pointer's signature. */
const struct type *type_plain(const struct type *type);
const struct signature *signature_plain(const struct signature *signature);
/* The type whose code this one shares: List<string> gives List<__Canon>, string gives string. */
const struct type *type_canonical(const struct type *type);
/* What stands for these as generic arguments of shared code: string gives __Canon. */
const struct type *type_canonical_argument(const struct type *type);
const struct type_list *type_list_canonical(struct type_system *system,
                                            const struct type_list *arguments);

/* ---- Asking about types. An instance answers as its definition does. */

/* An instance's generic type; any other type itself. */
static inline const struct type *type_definition(const struct type *type)
{
    return type->kind == TYPE_INSTANCE ? type->generic : type;
}

/* Of any rank. */
static inline bool type_is_array(const struct type *type)
{
    return type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY;
}

/* Empty unless the type is an instance. */
const struct type_list *type_arguments(const struct type *type);
/* The defining assembly; for an array, pointer or byref, its element's; else CoreLib. */
const struct assembly *type_assembly(const struct type *type);
/* The TypeDef in type_metadata, or 0 if there is no definition. */
uint32_t type_token(const struct type *type);
const struct metadata *type_metadata(const struct type *type);
/* enum type_attribute; 0 without a definition. */
uint32_t type_flags(const struct type *type);
uint32_t type_arity(const struct type *type);
/* The first type inside this one that has no definition, or that is given the wrong number of
 * arguments; NULL if there is none. */
const struct type *type_missing_part(const struct type *type);
const struct type *type_list_missing_part(const struct type_list *list);
const struct type *signature_missing_part(const struct signature *signature);

/* Structs, enums and primitives but string and object. Without a definition, whether any signature
 * claimed so. */
bool type_is_value(const struct type *type);
/* Classes, interfaces, arrays and __Canon. */
bool type_is_reference(const struct type *type);
bool type_is_interface(const struct type *type);
/* The primitive behind an enum; NULL for any other type. */
const struct type *type_enum_underlying(const struct type *type);
/* Instantiated. NULL for object, interfaces, pointers and types without a definition. Hostile
 * metadata can make a cycle, so stop a walk at TYPE_MOST_DEPTH. */
const struct type *type_base(const struct type *type);
/* Those that the type itself lists, instantiated. */
const struct type_list *type_interfaces(const struct type *type);
