/* Guarded devirtualization. Where training saw a hot virtual or delegate call go mostly to one or
 * two targets, the code tests for those and calls or inlines them. Any other takes the usual
 * way, so a stale or wrong profile costs only speed. */
#include "aot/lower/state.h"
#include "profile/profile.h"
#include "types/access.h"
#include "types/casting.h"
#include "types/constraints.h"
#include "types/overrides.h"

enum { MOST_GUESSES = 2, LEAST_PERCENT = 20 };

struct guess {
    const struct type *type; /* of the object; NULL for a delegate */
    const struct method *target;
};

static const struct probe *histogram_here(const struct frame *frame, enum probe_kind kind)
{
    const struct profile_entry *entry = frame->measured;
    for (uint32_t i = 0; entry && i < entry->probe_count; i++) {
        const struct probe *probe = &entry->probes[i];
        if (probe->kind == (int32_t)kind && probe->il_offset == (int32_t)frame->instruction.offset)
            return probe;
    }
    return NULL;
}

/* The commonest value other than `except`, if it is common enough; else 0. */
static union probe_value likeliest(const struct probe *histogram, union probe_value except)
{
    enum { MOST_SLOTS = 256 };
    uint32_t size = MIN_OF(histogram->count, MOST_SLOTS), samples = 0, most = 0;
    union probe_value best = {0};
    for (const union probe_value *slot = histogram->values; slot < histogram->values + size;
         slot++) {
        samples += slot->number != 0;
        if (!probe_value_is_named(*slot) || slot->number == except.number ||
            slot->number == best.number)
            continue;
        uint32_t count = 0;
        for (const union probe_value *later = slot; later < histogram->values + size; later++)
            count += later->number == slot->number;
        best = count > most ? *slot : best;
        most = MAX_OF(most, count);
    }
    return 100 * most >= LEAST_PERCENT * samples ? best : (union probe_value){0};
}

/* The framework may drop a type that is not public, and naming it would then throw. */
static bool outlasts_servicing(struct lowering *lowering, const struct type_list *types)
{
    for (uint32_t i = 0; i < types->count; i++) {
        const struct type *type = types->items[i];
        if (type->kind > TYPE_INSTANCE || !outlasts_servicing(lowering, type_arguments(type)) ||
            (origin_of(lowering, type) == ORIGIN_FRAMEWORK &&
             !member_is_public(type, ACCESS_PUBLIC)))
            return false;
    }
    return true;
}

bool can_name(struct lowering *lowering, const struct type *type)
{
    return type->kind <= TYPE_INSTANCE && !(type->traits & (HAS_VARIABLES | HAS_CANON)) &&
           !type_missing_part(type) && outlasts_servicing(lowering, type_arguments(type)) &&
           is_loaded_already(lowering, type) && type_meets_constraints(type);
}

static bool can_call(struct lowering *lowering, const struct method *target)
{
    if (!target || !method_token(target) || !method_row(target).rva || target->declared->arity ||
        target->private_token || !can_name(lowering, target->owner))
        return false;
    const struct callee *facts = lower_callee(lowering, target);
    return !(facts->flags & METHOD_ATTR_STATIC) && !facts->uses_vectors && !facts->has_false_body &&
           !facts->is_replaced && !(facts->flags & METHOD_ATTR_REQUIRE_SEC_OBJECT) &&
           !type_is_interface(target->owner);
}

/* A check of the framework's body also proves that its type is there and overrides the method. */
static struct guess guess_of_type(struct lowering *lowering, const struct method *method,
                                  const struct type *type)
{
    if (!can_name(lowering, type) || type_is_interface(type) || type_is_byref_like(type) ||
        type_is_nullable(type) || !type_is_assignable(type, method->owner))
        return (struct guess){0};
    const struct method *target = method_implementation(type, method);
    if (!can_call(lowering, target) ||
        (target->owner != type && origin_of(lowering, target->owner) == ORIGIN_FRAMEWORK))
        return (struct guess){0};
    return (struct guess){type, target};
}

static bool passes_alike(const struct type *a, const struct type *b)
{
    return a == b || (type_is_reference(a) && type_is_reference(b));
}

static struct guess guess_of_method(struct lowering *lowering, const struct method *invoke,
                                    const struct method *target)
{
    if (!can_call(lowering, target) || type_is_value(target->owner))
        return (struct guess){0};
    const struct signature *given = method_signature(invoke), *taken = method_signature(target);
    bool fits = taken && given->parameters->count == taken->parameters->count &&
                passes_alike(given->result, taken->result);
    for (uint32_t i = 0; fits && i < given->parameters->count; i++)
        fits = passes_alike(given->parameters->items[i], taken->parameters->items[i]);
    return (struct guess){NULL, fits ? target : NULL};
}

/* Without a histogram: all the classes that training made, if they are few. */
static unsigned guess_made_types(struct lowering *lowering, const struct method *method,
                                 struct guess guesses[static MOST_GUESSES])
{
    const struct lower_target *target = lowering->target;
    struct subtypes made = target->subtypes_of(target->context, method->owner);
    unsigned count = 0;
    for (unsigned i = 0; made.count <= COUNT_OF(made.first) && i < made.count; i++) {
        guesses[count] = guess_of_type(lowering, method, made.first[i]);
        count +=
            guesses[count].target &&
            target->expects_method(target->context, shared_method(lowering, guesses[count].target));
    }
    return count;
}

static unsigned find_guesses(struct lowering *lowering, const struct method *method,
                             struct guess guesses[static MOST_GUESSES])
{
    bool is_invoke = lower_callee(lowering, method)->is_invoke;
    const struct probe *histogram =
        histogram_here(lowering->frame, is_invoke ? PROBE_METHOD_HISTOGRAM : PROBE_TYPE_HISTOGRAM);
    if (!histogram || lowering->frame->constraint)
        return lowering->target->has_no_tiers && !is_invoke
                   ? guess_made_types(lowering, method, guesses)
                   : 0;
    unsigned count = 0;
    union probe_value seen = {0};
    for (unsigned tried = 0; tried < MOST_GUESSES; tried++) {
        seen = likeliest(histogram, seen);
        if (!seen.number)
            break;
        guesses[count] = is_invoke ? guess_of_method(lowering, method, seen.method)
                                   : guess_of_type(lowering, method, seen.type);
        count += guesses[count].target != NULL;
    }
    return count;
}

/* The ways of one call, which start from the same arguments and meet with its result. */
struct ways {
    const struct value *arguments;
    size_t count;
    struct join join;
};

static void push_arguments(struct lowering *lowering, const struct ways *ways)
{
    for (size_t i = 0; i < ways->count; i++)
        lower_push_value(lowering, ways->arguments[i]);
}

/* Begins the block that runs if the guess is right, and gives the receiver there. */
static struct value test_guess(struct lowering *lowering, struct guess guess, ir_value object,
                               ir_label otherwise)
{
    struct ir_function *function = &lowering->function;
    const struct runtime *runtime = lowering->runtime;
    assume_body(lowering, guess.target);
    ir_value actual =
        guess.type ? ir_load(function, IR_I64, ir_at(object, 0), IR_INVARIANT)
                   : ir_load(function, IR_I64, ir_at(object, runtime->delegate_code_offset), 0);
    struct need entry = {NEED_ENTRY_POINT, .method = shared_method(lowering, guess.target)};
    ir_value wanted =
        guess.type ? lower_type_handle(lowering, guess.type) : need_value(lowering, entry);
    ir_label right = ir_new_label(function);
    ir_branch(function, IR_EQ, actual, wanted, right, otherwise);
    lower_begin_block(lowering, right);
    if (!guess.type)
        object = ir_load(function, IR_REF, ir_at(object, runtime->delegate_target_offset), 0);
    if (!type_is_value(guess.target->owner))
        return (struct value){object, IR_REF};
    return (struct value){ir_address_of(function, ir_at(object, OBJECT_HEADER_SIZE)), IR_BYREF};
}

static struct ways begin_ways(struct lowering *lowering, const struct method *method)
{
    struct ways ways = {.count = method->declared->parameters->count + 1};
    for (size_t i = 0; i < ways.count; i++)
        lower_realize(lowering, lower_peek(lowering, i));
    lower_settle_stack(lowering);
    ways.arguments = arena_copy(&lowering->arena, lower_peek(lowering, ways.count - 1),
                                ways.count * sizeof(struct value));
    lower_drop(lowering, ways.count);
    ways.join = join_new(lowering, lower_shape(lowering, method_signature(method)->result));
    return ways;
}

bool try_guesses(struct lowering *lowering, const struct method *method, call_lowerer *usual)
{
    struct guess guesses[MOST_GUESSES];
    if (!lowering->is_hot || lowering->is_cold || lowering->frame->is_tail ||
        (method_traits(method) & HAS_VARIABLES))
        return false;
    unsigned count = find_guesses(lowering, method, guesses);
    if (!count)
        return false;
    struct ways ways = begin_ways(lowering, method);
    ir_value object = lower_coerce(lowering, ways.arguments[0], IR_REF);
    bool was_rare = lowering->is_rare;
    for (unsigned i = 0; i < count; i++) {
        ir_label otherwise = ir_new_label(&lowering->function);
        struct value receiver = test_guess(lowering, guesses[i], object, otherwise);
        push_arguments(lowering, &ways);
        *lower_receiver(lowering, method) = receiver;
        lower_call_directly(lowering, guesses[i].target);
        join_arrive(lowering, &ways.join);
        lowering->is_rare = was_rare || i + 1 == count;
        lower_begin_block(lowering, otherwise);
    }
    push_arguments(lowering, &ways);
    usual(lowering, method);
    join_arrive(lowering, &ways.join);
    lowering->is_rare = was_rare;
    lower_begin_block(lowering, ways.join.label);
    if (ways.join.result.type != IR_VOID)
        lower_push_value(lowering, ways.join.result);
    return true;
}
