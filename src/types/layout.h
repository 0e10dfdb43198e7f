/* Where .NET 10's CoreCLR puts fields on 64-bit systems, worked out from metadata alone: the
 * offsets of instance and static fields, and which words of a struct the collector must see. Any
 * thread may ask. */
#pragma once

#include "types/members.h"

enum { WORD_SIZE = 8, OBJECT_HEADER_SIZE = 8 };

/* The offset of the first field in a block of thread statics; the other blocks start at 0. */
enum { THREAD_STATICS_START = 16 };

enum word_kind { WORD_PLAIN, WORD_REFERENCE, WORD_BYREF };

/* The blocks in which the runtime keeps a type's statics. A struct there is boxed. */
enum static_block {
    STATICS_PLAIN,
    STATICS_REFERENCES,
    STATICS_THREAD_PLAIN,
    STATICS_THREAD_REFERENCES
};

struct layout {
    const char *problem; /* why the layout cannot be known; nothing else is then filled in */
    bool is_invalid;     /* the problem is that the runtime refuses to load the type */

    uint32_t size; /* of a value; for a class, of the fields, inherited ones included */
    uint32_t alignment;
    const uint32_t *offsets; /* see layout_offset */
    uint32_t first_field;

    /* Values only. `words` holds an enum word_kind for each 8 bytes, or is NULL if all are plain.
     */
    const uint8_t *words;
    bool has_references, has_byrefs;

    /* Whether nothing outside the defining assembly shapes it, and if something does, the offset
     * from which fields can move when that changes. */
    bool self_contained;
    bool spans_assemblies; /* the runtime's own version of the opposite, which overlooks enums */
    uint32_t settled_size;
    bool has_settled_statics; /* no enum of another assembly is among them */

    bool in_order;    /* sequential in name and in fact */
    bool is_empty;    /* an empty class with a declared layout, whose one byte a subclass reuses */
    bool is_simd;     /* is or holds one of the hardware vector types */
    uint32_t repeats; /* how often an inline array holds its field; otherwise 1 */
};

struct layouts;

/* One for a type system, which it must not outlive. Processors differ only in how far they align
 * the hardware vectors. */
struct layouts *layouts_new(uint32_t largest_vector_alignment);
void layouts_free(struct layouts *layouts);
DEFINE_AUTO_PTR(layouts_free, struct layouts)

/* The runtime pads some classes of a ReadyToRun image. Says, before any layout is asked for, that
 * an IL-only assembly will run as one. */
void layouts_expect_image(struct layouts *layouts, const struct assembly *assembly);

/* Of a class or value type without variables. Never NULL. */
const struct layout *layout_of(struct layouts *layouts, const struct type *type);

/* From the start of the value, from the end of the object's header, or within its static block.
 * `layout` is that of the field's owner. */
static inline uint32_t layout_offset(const struct layout *layout, const struct field *field)
{
    return layout->offsets[field->token - layout->first_field];
}

/* The element type that says how a value is stored: a primitive's own (an enum's underlying one,
 * and ELEMENT_I for a pointer), ELEMENT_CLASS for any reference, ELEMENT_BYREF, or
 * ELEMENT_VALUETYPE for a struct. ELEMENT_NONE if the type has no definition, or is a variable. */
enum element storage_of(const struct type *type);
/* In bytes, for any storage but ELEMENT_VALUETYPE. */
uint32_t storage_size(enum element storage);
enum static_block static_block_of(const struct field *field);

bool type_is_core(const struct type *type, const char *namespace, const char *name);
bool type_is_nullable(const struct type *type);
bool type_is_byref_like(const struct type *type);
