#include "runtime/marker.h"

#include "runtime/heap.h"
#include "runtime/object.h"

void marker_visit(struct marker *marker, struct native_object *object)
{
    if (!heap_contains(object) || (marker->reviving && heap_in_snapshot(object)))
        return;
    struct block *block = block_at(object);
    bitmap_word *marks = marker->reviving ? block->revived : block->marked;
    size_t granule = granule_of(object);
    if (bitmap_has(marks, granule))
        return;
    bitmap_flip(marks, granule);
    __builtin_prefetch(object);
    object_list_push(&marker->pending, object);
}

void marker_visit_interior(struct marker *marker, uintptr_t address)
{
    marker_visit(marker, heap_object_around((const void *)address));
}

static void visit_fields(struct marker *marker, const struct native_type *type, uint8_t *base)
{
    for (uint32_t i = 0; i < type->reference_count; i++)
        marker_visit(marker, *(struct native_object **)(base + type->references[i]));
}

void marker_drain(struct marker *marker)
{
    while (marker->pending.count) {
        struct native_object *object = marker->pending.items[--marker->pending.count];
        const struct native_type *type = object->type;
        if (!type->reference_count)
            continue;
        if (!has_components(type)) {
            visit_fields(marker, type, (uint8_t *)object);
            continue;
        }
        uint8_t *element = object_data(object);
        for (size_t left = object_length(object); left; left--, element += component_size(type))
            visit_fields(marker, type, element);
    }
}
