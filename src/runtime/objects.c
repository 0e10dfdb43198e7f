/* What compiled code asks of objects: to make, copy, box and unbox them. */
#include "runtime/collector.h"
#include "runtime/exceptions.h"
#include "runtime/gates.h"
#include "runtime/object.h"
#include "runtime/threads.h"

/* Array.MaxLength, and the limit of a string. */
enum { MOST_ELEMENTS = 0x7FFFFFC7, MOST_CHARACTERS = 0x3FFFFFDF };

static struct native_object *new_object(const struct native_type *type)
{
    return collector_allocate(type, 0);
}

/* Also a string. */
static struct native_object *new_vector(const struct native_type *type, int64_t length)
{
    if (length < 0 || length > INT32_MAX)
        exception_raise(is_array(type) ? NATIVE_OVERFLOW : NATIVE_OUT_OF_MEMORY);
    if (length > (is_array(type) ? MOST_ELEMENTS : MOST_CHARACTERS))
        exception_raise(NATIVE_OUT_OF_MEMORY);
    return collector_allocate(type, (size_t)length);
}

/* `numbers` has a length for each dimension, or a lower bound and a length. */
static struct native_object *new_array(const struct native_type *type, uint32_t count,
                                       const int32_t *numbers)
{
    size_t rank = (type->base_size - NATIVE_VECTOR_BASE_SIZE) / (2 * sizeof(int32_t));
    size_t stride = count / rank;
    const int32_t *lengths = numbers + stride - 1;
    int64_t length = 1;
    for (size_t i = 0; i < rank; i++) {
        if (lengths[i * stride] < 0)
            exception_raise(NATIVE_OVERFLOW);
        length *= lengths[i * stride];
        length = length > MOST_ELEMENTS ? (int64_t)MOST_ELEMENTS + 1 : length;
    }
    struct native_object *array = new_vector(type, length);
    int32_t *bounds = (int32_t *)((struct native_array *)array)->data;
    for (size_t i = 0; i < rank; i++) {
        bounds[i] = lengths[i * stride];
        bounds[rank + i] = stride > 1 ? numbers[i * stride] : 0;
    }
    return array;
}

static void initialize_array(struct native_object *array, const void *data, size_t size)
{
    size_t room = object_length(array) * component_size(array->type);
    memcpy(object_data(array), data, size < room ? size : room);
}

/* memmove, by whole words, so that no other thread sees half of a reference. */
static void move_references(volatile uintptr_t *to, const volatile uintptr_t *from, size_t size)
{
    size_t count = size / sizeof *to;
    if ((uintptr_t)to - (uintptr_t)from >= size) {
        for (size_t i = 0; i < count; i++)
            to[i] = from[i];
    } else {
        while (count--)
            to[count] = from[count];
    }
}

/* A signal cannot stop a thread inside these three, and a loop may be in them nearly all the time.
 */
static void copy_references(void *to, const void *from, size_t size)
{
    move_references(to, from, size);
    thread_poll();
}

static void copy_bytes(void *to, const void *from, size_t size)
{
    memmove(to, from, size);
    thread_poll();
}

static void fill_bytes(void *to, int byte, size_t size)
{
    memset(to, byte, size);
    thread_poll();
}

static void move(const struct native_type *type, void *to, const void *from, size_t size)
{
    if (type->reference_count)
        move_references(to, from, size);
    else
        memmove(to, from, size);
}

static struct native_object *clone_object(struct native_object *object)
{
    size_t length = object_length(object);
    struct native_object *copy = collector_allocate(object->type, length);
    size_t size = object_size(object->type, length) - NATIVE_HEADER_SIZE - sizeof *object;
    move(object->type, copy + 1, object + 1, size);
    return copy;
}

/* The shared array pool keeps nothing, but a caller that asks to have a secret wiped is obeyed. */
static void return_to_pool(const void *pool, struct native_object *array, bool wipes)
{
    (void)pool;
    if (array && wipes)
        memset(object_data(array), 0, object_length(array) * component_size(array->type));
}

static struct native_object *box(const struct native_type *type, const uint8_t *value)
{
    if ((type->flags & NATIVE_CATEGORY) == NATIVE_NULLABLE)
        return *value ? box(type->element, value + type->value_offset) : NULL;
    struct native_object *object = new_object(type);
    move(type, object + 1, value, type->value_size);
    return object;
}

/* An enum and its underlying type stand for each other. */
static void *unbox(const struct native_type *type, struct native_object *object)
{
    if (object->type != type && !(type->storage && type->storage == object->type->storage))
        exception_raise_cast(object->type, type);
    return object + 1;
}

static void unbox_nullable(uint8_t *value, const struct native_type *type,
                           struct native_object *object)
{
    if (object && object->type != type->element)
        exception_raise_cast(object->type, type);
    memset(value, 0, type->value_size);
    if (!object)
        return;
    *value = true;
    move(object->type, value + type->value_offset, object + 1, object->type->value_size);
}

static struct native_object *type_object(const struct native_type *type)
{
    return type->reflected;
}

static const void *virtual_target(const struct native_object *object, const void *owner,
                                  const uint32_t *slot_offset)
{
    (void)owner; /* the slot says it all */
    return *(const void *const *)((const uint8_t *)object->type + *slot_offset);
}

/* Nothing moves, so the address will do. */
static int32_t hash_code(const struct native_object *object)
{
    return (int32_t)((uintptr_t)object * UINT64_C(0x9E3779B97F4A7C15) >> 33);
}

static struct native_object *exchange(_Atomic(struct native_object *) *place,
                                      struct native_object *object)
{
    return atomic_exchange(place, object);
}

static struct native_object *compare_exchange(_Atomic(struct native_object *) *place,
                                              struct native_object *object,
                                              struct native_object *expected)
{
    atomic_compare_exchange_strong(place, &expected, object);
    return expected;
}

/* A [ThreadStatic] field lies in an object of a type that the compiler made for it.
 */
static void *thread_statics(const struct native_type *type)
{
    struct object_list *statics = &this_thread->statics;
    for (size_t i = 0; i < statics->count; i++)
        if (statics->items[i]->type == type)
            return statics->items[i] + 1;
    struct native_object *made = new_object(type);
    object_list_push(statics, made);
    return made + 1;
}

GATE(new_object, new_object, 0);
GATE(new_vector, new_vector, 0);
GATE(new_array, new_array, 0);
GATE(clone, clone_object, FIRST_ARGUMENT);
GATE(box, box, SECOND_ARGUMENT);
GATE(unbox, unbox, 0);
GATE(unbox_nullable, unbox_nullable, 0);
GATE(thread_statics, thread_statics, 0);
GATE(copy_references, copy_references, 0);
BLOCK_GATE(copy_bytes, copy_bytes, memmove);
BLOCK_GATE(fill_bytes, fill_bytes, memset);
LEAF(return_to_pool, return_to_pool);
LEAF(type_object, type_object);
LEAF(initialize_array, initialize_array);
LEAF(virtual_target, virtual_target);
LEAF(hash_code, hash_code);
LEAF(exchange, exchange);
LEAF(compare_exchange, compare_exchange);
