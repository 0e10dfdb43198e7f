#include "runtime/exceptions.h"

#include "runtime/casts.h"
#include "runtime/collector.h"
#include "runtime/gates.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

/* An exception under way. Funclets run above the frames that they unwind, so a walk that comes out
 * of one finds this, and goes on from the frame that the funclet belongs to. */
struct flight {
    struct anchor anchor; /* that frame; it also holds the exception */
    uint32_t next_clause; /* the first of its clauses that lies around the funclet */
    bool filtering;       /* the funclet is a filter, which no exception leaves */
};

/* A position among the clauses of the stack, innermost first. */
struct walk {
    struct anchor *anchor; /* which began the run that the frame is in */
    struct context context;
    struct site site;
    uint32_t next_clause;
};

static struct walk walk_from(struct anchor *anchor, uint32_t next_clause)
{
    return (struct walk){anchor, anchor->context, .next_clause = next_clause};
}

static struct flight *flight_that_called(const struct walk *walk)
{
    return walk->context.pc == (uintptr_t)funclet_return ? (struct flight *)walk->anchor->outer
                                                         : NULL;
}

/* The next clause that protects its frame. NULL at the edge of managed code, or of a filter. */
static const struct native_clause *walk_next(struct walk *walk)
{
    for (;;) {
        struct flight *flight = flight_that_called(walk);
        if (flight && !flight->filtering)
            *walk = walk_from(&flight->anchor, flight->next_clause);
        if (!frame_site(&walk->context, &walk->site))
            return NULL;
        const struct native_method *method = walk->site.method;
        while (walk->next_clause < method->clause_count) {
            const struct native_clause *clause = &method_clauses(method)[walk->next_clause++];
            if (clause->begin <= walk->site.offset && walk->site.offset < clause->end)
                return clause;
        }
        if (method->is_entry)
            return NULL;
        frame_unwind(&walk->context, walk->site);
        walk->next_clause = 0;
    }
}

/* Everything below the filter stays on the stack, and alive. */
static bool filter_accepts(const struct walk *walk, const struct native_clause *clause,
                           struct native_object *exception)
{
    struct flight flight = {anchor_holding(exception), .filtering = true};
    flight.anchor.is_flight = true;
    anchor_push(&flight.anchor);
    uint32_t verdict =
        (uint32_t)funclet_call(exception, &walk->context, walk->site.method->code + clause->filter);
    anchor_pop(&flight.anchor);
    return verdict != 0;
}

/* The frames below the walk's are gone from here on. `flight` stays the innermost anchor. */
static uintptr_t run_handler(struct flight *flight, const struct walk *walk,
                             const struct native_clause *clause, struct native_object *exception)
{
    const struct native_method *method = walk->site.method;
    uint32_t next = walk->next_clause;
    while (next < method->clause_count && method_clauses(method)[next].same_try)
        next++;
    *flight = (struct flight){{walk->anchor->outer, 1 << RAX, true, walk->context}, next};
    flight->anchor.context.registers[RAX] = (uintptr_t)exception;
    this_thread->anchors = &flight->anchor;
    return funclet_call(exception, &walk->context, method->code + clause->handler);
}

/* That of the code which called the runtime. */
static const struct native_module *calling_module(void)
{
    struct site site;
    if (!this_thread->anchors || !frame_site(&this_thread->anchors->context, &site))
        runtime_fail("the heap is full, and no compiled code is there to be told");
    return site.module;
}

static struct native_string **message_of(struct native_object *exception)
{
    return (struct native_string **)((uint8_t *)exception + calling_module()->message_offset);
}

static _Noreturn void fail_unhandled(struct native_object *exception)
{
    const struct native_string *message =
        cast_allows(exception->type, calling_module()->exception_type) ? *message_of(exception)
                                                                       : NULL;
    runtime_fail("unhandled exception %s%s%s", string_to_utf8(exception->type->name, NULL),
                 message ? ": " : "", message ? string_to_utf8(message, NULL) : "");
}

/* The first pass. Gives how many clauses come before the one that takes the exception, or before
 * the edge of a filter. */
static size_t find_handler(struct native_object *exception)
{
    struct walk walk = walk_from(this_thread->anchors, 0);
    size_t passed = 0;
    for (const struct native_clause *clause; (clause = walk_next(&walk)); passed++) {
        if (clause->kind == NATIVE_CATCH && cast_allows(exception->type, clause->caught))
            return passed;
        if (clause->kind == NATIVE_FILTER && filter_accepts(&walk, clause, exception))
            return passed;
    }
    if (!flight_that_called(&walk))
        fail_unhandled(exception);
    return passed;
}

void exception_throw(struct native_object *exception)
{
    if (!exception)
        exception_raise(NATIVE_NULL_REFERENCE);
    struct flight flight;
    struct walk walk = walk_from(this_thread->anchors, 0);
    for (size_t left = find_handler(exception); left; left--) {
        const struct native_clause *clause = walk_next(&walk);
        if (clause->kind == NATIVE_CLEANUP)
            run_handler(&flight, &walk, clause, exception);
    }
    /* Without a clause the exception ends at a filter's caller, and the filter has declined. */
    const struct native_clause *clause = walk_next(&walk);
    if (clause)
        walk.context.pc = run_handler(&flight, &walk, clause, exception);
    anchor_pop(walk.anchor);
    context_resume(&walk.context);
}

void exception_rethrow(void)
{
    const struct anchor *anchor = this_thread->anchors;
    while (!anchor->is_flight)
        anchor = anchor->outer;
    exception_throw((struct native_object *)anchor->context.registers[RAX]);
}

void exception_raise(enum native_fault fault)
{
    struct thread *thread = this_thread;
    if (thread->out_of_memory)
        runtime_fail("the heap is too full for an OutOfMemoryException");
    thread->out_of_memory = fault == NATIVE_OUT_OF_MEMORY;
    struct native_object *exception = calling_module()->new_fault[fault]();
    thread->out_of_memory = false;
    exception_throw(exception);
}

static uint16_t *put_name(uint16_t *out, const char *before, const struct native_type *type)
{
    while (*before)
        *out++ = (uint8_t)*before++;
    return type ? mempcpy(out, type->name->characters, type->name->length * sizeof *out) : out;
}

/* The message has CoreCLR's form. */
void exception_raise_cast(const struct native_type *from, const struct native_type *to)
{
    static const char START[] = "Unable to cast object of type '", MIDDLE[] = "' to type '",
                      END[] = "'.";
    const struct native_module *module = calling_module();
    struct anchor *caller = this_thread->anchors;
    struct native_object *exception = module->new_fault[NATIVE_INVALID_CAST]();
    caller->context.registers[RAX] = (uintptr_t)exception;
    caller->held = 1 << RAX;
    size_t length =
        strlen(START) + from->name->length + strlen(MIDDLE) + to->name->length + strlen(END);
    struct native_string *message = (void *)collector_allocate(module->string_type, length);
    put_name(put_name(put_name(message->characters, START, from), MIDDLE, to), END, NULL);
    *message_of(exception) = message;
    exception_throw(exception);
}

GATE(throw, exception_throw, 0);
GATE(rethrow, exception_rethrow, 0);
GATE(raise, exception_raise, 0);
