#include "runtime/frames.h"

enum { CALLEE_SAVED = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15 };

static _Atomic(const struct native_module *) modules;

static int by_address(const void *a, const void *b)
{
    const uint8_t *left = (*(const struct native_method *const *)a)->code;
    const uint8_t *right = (*(const struct native_method *const *)b)->code;
    return (left > right) - (left < right);
}

void modules_register(struct native_module *module)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (module->version != NATIVE_FORMAT_VERSION)
        runtime_fail("an object has format %u, and this library reads %d; compile it again with "
                     "the netpgo that the library came with",
                     module->version, NATIVE_FORMAT_VERSION);
    LOCKED(&lock);
    if (module->registered)
        return;
    qsort(module->methods, module->method_count, sizeof(void *), by_address);
    module->next = modules;
    modules = module;
    module->registered = true;
}

bool modules_exist(void)
{
    return modules != NULL;
}

void modules_mark_statics(struct marker *marker)
{
    for (const struct native_module *module = modules; module; module = module->next)
        for (uint32_t i = 0; i < module->static_count; i++)
            marker_visit(marker, *module->statics[i]);
}

static const struct native_method *method_at(const struct native_module *module, uintptr_t address)
{
    size_t low = 0, high = module->method_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct native_method *method = module->methods[middle];
        if (address < (uintptr_t)method->code)
            high = middle;
        else if (address - (uintptr_t)method->code >= method->size)
            low = middle + 1;
        else
            return method;
    }
    return NULL;
}

bool frame_site(const struct context *context, struct site *site)
{
    uintptr_t address = context->pc - 1;
    for (const struct native_module *module = modules; module; module = module->next) {
        const struct native_method *method = method_at(module, address);
        if (method) {
            *site = (struct site){module, method, (uint32_t)(address - (uintptr_t)method->code)};
            return true;
        }
    }
    return false;
}

static const struct native_part *method_parts(const struct native_method *method)
{
    return (const struct native_part *)(method_clauses(method) + method->clause_count);
}

static const struct native_state *method_states(const struct native_method *method)
{
    return (const struct native_state *)(method_parts(method) + method->part_count);
}

static const int32_t *method_roots(const struct native_method *method)
{
    return (const int32_t *)(method_states(method) + method->state_count);
}

struct native_state frame_state(struct site site)
{
    const struct native_state *states = method_states(site.method);
    size_t low = 0, high = site.method->state_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (states[middle].offset <= site.offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? states[low - 1] : (struct native_state){0};
}

/* Managed frames are not instrumented, so a sanitizer's idea of these words is out of date. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t stack_word(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

void frame_unwind(struct context *context, struct site site)
{
    const struct native_part *part = method_parts(site.method);
    while (site.offset >= part->end)
        part++;
    uintptr_t top = context->registers[part->base] + part->return_offset;
    for (size_t i = 0; i < part->saved_count; i++)
        context->registers[part->saved[i]] = stack_word(top - (i + 1) * sizeof top);
    context->pc = stack_word(top);
    context->registers[RSP] = top + sizeof top;
}

static void mark_registers(const struct context *context, uint32_t mask, struct marker *marker)
{
    for (; mask; mask &= mask - 1)
        marker_visit_interior(marker, context->registers[__builtin_ctz(mask)]);
}

/* A funclet shares its method's roots. They are then visited twice, which does no harm where
 * nothing moves. */
void anchor_mark(const struct anchor *anchor, struct marker *marker)
{
    struct context context = anchor->context;
    mark_registers(&context, anchor->held, marker);
    for (struct site site; frame_site(&context, &site); frame_unwind(&context, site)) {
        mark_registers(&context, frame_state(site).pointers & CALLEE_SAVED, marker);
        const int32_t *roots = method_roots(site.method);
        for (uint32_t i = 0; i < site.method->root_count; i++)
            marker_visit_interior(marker, stack_word(context.registers[RBP] + roots[i]));
    }
}
