#include "types/layout_rules.h"

enum { MOST_PACKING = 128 };

static uint32_t layout_kind(const struct type *type)
{
    return type_flags(type) & TYPE_ATTR_LAYOUT_MASK;
}

bool layout_declaration_is_valid(const struct type *type, struct class_layout_row declared)
{
    uint32_t kind = layout_kind(type), packing = declared.packing_size;
    if ((packing & (packing - 1)) || packing > MOST_PACKING)
        return false;
    bool is_explicit = kind == TYPE_ATTR_EXPLICIT_LAYOUT;
    if (is_explicit && type->kind == TYPE_INSTANCE)
        return false;
    if (type_is_value(type))
        return !(is_explicit || declared.class_size) ||
               !metadata_find_attribute(type_metadata(type), type_token(type),
                                        "System.Runtime.CompilerServices", "InlineArrayAttribute");
    const struct type *base = type_base(type);
    return !kind || !base || base->primitive == ELEMENT_OBJECT || layout_kind(base);
}

/* The bytes of a field. */
struct extent {
    uint32_t begin, end;
    const uint8_t *words; /* as in a layout */
};

static struct extent extent_of(struct layouts *layouts, const struct layout *owner,
                               const struct field *field)
{
    static const uint8_t REFERENCE[] = {WORD_REFERENCE}, BYREF[] = {WORD_BYREF};
    uint32_t offset = layout_offset(owner, field);
    enum element storage = storage_of(field->type);
    if (storage == ELEMENT_VALUETYPE) {
        const struct layout *inner = layout_of(layouts, field->type);
        return (struct extent){offset, offset + inner->size, inner->words};
    }
    return (struct extent){offset, offset + storage_size(storage),
                           storage == ELEMENT_CLASS   ? REFERENCE
                           : storage == ELEMENT_BYREF ? BYREF
                                                      : NULL};
}

/* Whether `other` holds the same kind of pointer wherever it overlaps one of `field`'s. */
static bool respects_pointers(struct extent other, struct extent field)
{
    for (uint32_t at = field.begin; at < field.end; at += WORD_SIZE) {
        uint8_t kind = field.words[(at - field.begin) / WORD_SIZE];
        if (kind == WORD_PLAIN || other.end <= at || at + WORD_SIZE <= other.begin)
            continue;
        if (!other.words || other.begin % WORD_SIZE ||
            other.words[(at - other.begin) / WORD_SIZE] != kind)
            return false;
    }
    return true;
}

static bool pointers_are_sound(struct layouts *layouts, const struct type *type,
                               const struct layout *layout, const struct field *field)
{
    struct extent own = extent_of(layouts, layout, field);
    if (!own.words)
        return true;
    if (own.begin % WORD_SIZE)
        return false;
    if (layout_kind(type) != TYPE_ATTR_EXPLICIT_LAYOUT)
        return true;
    for (const struct field *other = NULL; (other = field_next_instance(type, other));) {
        if (!respects_pointers(extent_of(layouts, layout, other), own))
            return false;
    }
    return true;
}

bool layout_fields_are_valid(struct layouts *layouts, const struct type *type,
                             const struct layout *layout)
{
    if (layout->has_byrefs && !type_is_byref_like(type) && type->primitive != ELEMENT_TYPEDBYREF)
        return false;
    if (!layout->has_byrefs && !(layout->has_references && layout_kind(type)))
        return true;
    for (const struct field *field = NULL; (field = field_next_instance(type, field));) {
        if (!pointers_are_sound(layouts, type, layout, field))
            return false;
    }
    return true;
}
