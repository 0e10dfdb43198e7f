#include "runtime/marker.h"

#include "runtime/heap.h"
#include "runtime/object.h"

enum { PREFETCHED = 16 };

static inline __attribute__((always_inline)) void visit(struct marker *marker,
                                                        struct native_object *object)
{
    if (!heap_contains(object) || (marker->reviving && heap_in_snapshot(object)))
        return;
    struct block *block = block_at(object);
    bitmap_word *marks = marker->reviving ? block->revived : block->marked;
    size_t granule = granule_of(object);
    if (bitmap_has(marks, granule))
        return;
    bitmap_flip(marks, granule);
    object_list_push(&marker->pending, object);
}

void marker_visit(struct marker *marker, struct native_object *object)
{
    visit(marker, object);
}

void marker_visit_interior(struct marker *marker, uintptr_t address)
{
    marker_visit(marker, heap_object_around((const void *)address));
}

static void visit_fields(struct marker *marker, const struct native_type *type, uint8_t *base)
{
    for (uint32_t i = 0; i < type->reference_count; i++)
        visit(marker, *(struct native_object **)(base + type->references[i]));
}

static void scan(struct marker *marker, struct native_object *object)
{
    const struct native_type *type = object->type;
    if (!has_components(type)) {
        visit_fields(marker, type, (uint8_t *)object);
    } else if (type->reference_count) {
        uint8_t *element = object_data(object);
        for (size_t left = object_length(object); left; left--, element += component_size(type))
            visit_fields(marker, type, element);
    }
}

/* Marking waits mostly for memory, so objects pass through a short queue while they are fetched. */
void marker_drain(struct marker *marker)
{
    struct object_list *pending = &marker->pending;
    struct native_object *queue[PREFETCHED];
    for (size_t front = 0, back = 0; pending->count || front < back;) {
        for (; pending->count && back - front < PREFETCHED; back++) {
            queue[back % PREFETCHED] = pending->items[--pending->count];
            __builtin_prefetch(queue[back % PREFETCHED]);
        }
        scan(marker, queue[front++ % PREFETCHED]);
    }
}
