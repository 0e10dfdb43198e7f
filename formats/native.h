/* What natively compiled code and libnetpgo-runtime.a agree on, for Linux x64: how objects look,
 * and the tables that describe types, frames and handlers. The compiler writes these structures
 * into an object file and the runtime reads them; beside it they share only x64_registers.h.
 *
 * The framework's IL reads objects and types directly, so both follow CoreCLR wherever it looks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Raised with every change to this file, so that an object and a runtime that differ say so. */
enum { NATIVE_FORMAT_VERSION = 1 };

/* ---- Objects. A word of the runtime's own lies before each; sizes include it. */

enum { NATIVE_HEADER_SIZE = 8, NATIVE_LEAST_OBJECT_SIZE = 24 };

struct native_object {
    const struct native_type *type;
};

/* An array of several dimensions has an int32 length for each, then a lower bound for each, before
 * its elements. */
struct native_array {
    const struct native_type *type;
    uint32_t length, padding;
    uint8_t data[];
};

/* A NUL follows the characters. */
struct native_string {
    const struct native_type *type;
    uint32_t length;
    uint16_t characters[];
};

enum {
    NATIVE_VECTOR_BASE_SIZE = NATIVE_HEADER_SIZE + sizeof(struct native_array),
    NATIVE_STRING_BASE_SIZE =
        NATIVE_HEADER_SIZE + offsetof(struct native_string, characters) + sizeof(uint16_t),
};

/* ---- Types */

/* The values of CoreCLR's MethodTable. */
enum native_type_flag {
    NATIVE_COMPONENT_SIZE = 0xFFFF, /* of an element or character */
    /* These three are for types without components. */
    NATIVE_GENERIC_INSTANCE = 0x10,
    NATIVE_GENERIC_DEFINITION = 0x20000030,
    NATIVE_BYREF_LIKE = 0x1000,
    NATIVE_CATEGORY = 0xF0000,
    NATIVE_STRUCT = 0x40000,
    NATIVE_NULLABLE = 0x50000,
    NATIVE_ENUM = 0x60000,
    NATIVE_PRIMITIVE = 0x70000,
    NATIVE_ARRAY = 0x80000,
    NATIVE_VECTOR = 0xA0000,
    NATIVE_INTERFACE = 0xC0000,
    NATIVE_HAS_FINALIZER = 0x100000,
    NATIVE_HAS_REFERENCES = 0x1000000,
};
#define NATIVE_HAS_COMPONENTS UINT32_C(0x80000000)

/* `flags`, `base_size`, `parent` and `element` lie where CoreCLR has them. */
struct native_type {
    uint32_t flags;
    uint32_t base_size; /* of an object, without its components */
    uint32_t reference_count;
    uint16_t storage; /* the ECMA-335 element type of a primitive, or of an enum's value */
    uint16_t supertype_count;
    const struct native_type *parent;
    /* Offsets from the object's address, or for an array from the start of each element. */
    const uint32_t *references;
    void (*finalize)(struct native_object *object);
    struct native_object *reflected; /* its System.Type */
    union {
        const struct native_type *element;      /* of an array or Nullable */
        const struct native_object *enum_names; /* the framework's EnumInfo */
    };
    /* Every type of the program that this one can be cast to, but for its chain of parents. */
    const struct native_type *const *supertypes;
    const struct native_string *name, *short_name; /* Type.ToString and Type.Name */
    uint32_t value_size;                           /* unboxed */
    uint32_t value_offset;                         /* within a Nullable */
    /* Virtual, interface and generic virtual methods alike, by slots that the compiler chose. */
    const void *methods[];
};

/* ---- Code. Offsets count from a method's first byte; registers go by the processor's numbers. */

enum { NATIVE_MOST_SAVED = 10 };

/* The frame of a method's body or of one of its funclets, once the prolog has run. */
struct native_part {
    uint32_t end;
    uint32_t return_offset; /* where the return address lies above `base` */
    uint8_t base;           /* rsp or rbp */
    uint8_t saved_count;
    uint8_t saved[NATIVE_MOST_SAVED]; /* the registers below the return address, downwards */
};

/* The stack map of the registers, from `offset` up to the next state. */
struct native_state {
    uint32_t offset;
    uint16_t pointers;  /* a bit for each register that holds a reference or an interior pointer */
    uint16_t stoppable; /* whether a thread may be stopped here, and not only in a call */
};

enum native_clause_kind { NATIVE_CATCH, NATIVE_FILTER, NATIVE_CLEANUP };

/* Inner clauses come first. A funclet gets its method's rbp, and the exception in rdi; a catch
 * returns where to go on, and a filter its verdict. */
struct native_clause {
    const struct native_type *caught;
    uint32_t begin, end; /* of the protected code */
    uint32_t handler, filter;
    uint32_t kind;     /* enum native_clause_kind */
    uint32_t same_try; /* as the clause before */
};

/* Followed by its clauses, parts, states and roots, in that order. A root is the int32 offset from
 * rbp of a word that holds a pointer or null from the end of the prolog on. */
struct native_method {
    const uint8_t *code;
    uint32_t size;
    uint32_t is_entry; /* it is called from C, so no exception may leave it */
    uint32_t clause_count, part_count, state_count, root_count;
};

/* The exceptions that the runtime throws by itself. */
enum native_fault {
    NATIVE_NULL_REFERENCE,
    NATIVE_OUT_OF_RANGE,
    NATIVE_OVERFLOW,
    NATIVE_DIVIDE_BY_ZERO,
    NATIVE_INVALID_CAST,
    NATIVE_ARRAY_MISMATCH,
    NATIVE_OUT_OF_MEMORY,
    NATIVE_LOCK_NOT_HELD,
    NATIVE_BAD_ARGUMENT,
    NATIVE_FAULT_COUNT,
};

/* One for an object file, in writable data. Every export passes it to npgo_rt_enter. */
struct native_module {
    uint32_t version;
    uint32_t message_offset; /* of the message in a System.Exception */
    uint32_t method_count, static_count;
    const struct native_method **methods;  /* in any order; the runtime sorts them in place */
    struct native_object **const *statics; /* the static words that hold references */
    const struct native_type *string_type, *exception_type;
    struct native_object *(*new_fault[NATIVE_FAULT_COUNT])(void);
    /* The runtime's own, and zero in the file. */
    _Atomic uint64_t registered;
    const struct native_module *next;
};

/* The low half of the word that says how far a class constructor has come. The whole word of one
 * that has failed is a handle to its exception. */
enum native_progress { NATIVE_NOT_RUN, NATIVE_RUNNING, NATIVE_DONE };

/* The bytes of its frame that a method lends to npgo_rt_begin_call and npgo_rt_end_call, which
 * surround a call to C. */
enum { NATIVE_ANCHOR_SIZE = 152 };
