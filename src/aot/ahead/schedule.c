#include "aot/ahead/schedule.h"

#include "aot/r2r/abi.h"
#include "aot/r2r/stamp.h"

enum {
    /* With its signatures, the table must fit into a string literal. */
    MOST_STEPS = 100000,
    /* How far the thread works past an assembly that the run has yet to load. */
    LEAD = 4000,
    /* On the app's own course, the thread would do each step just as the app does, and they would
     * wait for each other. So it goes backwards through each stretch, and they meet only once. */
    STRETCH = 128,
};

static uint32_t pair_of(struct schedule *schedule, uint32_t first, uint32_t second)
{
    uint64_t *known = map_slot(&schedule->pair_of, (uint64_t)first << 32 | second);
    if (!*known) {
        *known = REACH_MOST_ASSEMBLIES + schedule->pairs.count;
        vec_push(&schedule->pairs, (struct gate_record){0, first, second});
    }
    return *known;
}

void schedule_restrict(struct schedule *schedule, struct step *step, const struct reach *reach)
{
    if (reach_has(reach, REACH_FORBIDDEN)) {
        step->gate = REACH_FORBIDDEN;
        return;
    }
    for (uint32_t word = 0; word < COUNT_OF(reach->words); word++) {
        for (uint64_t bits = reach->words[word]; bits; bits &= bits - 1)
            step->gate = pair_of(schedule, step->gate, word * 64 + __builtin_ctzll(bits));
    }
}

/* Every step waits for the home assembly, whose load context binds the signatures' references. */
void schedule_add(struct schedule *schedule, struct step step, const struct reach *reach)
{
    step.gate = reaches_number(schedule->reaches, schedule->home);
    if (step.gate != REACH_FORBIDDEN)
        schedule_restrict(schedule, &step, reach);
    if (step.gate != REACH_FORBIDDEN && schedule->steps.count < MOST_STEPS)
        vec_push(&schedule->steps, step);
}

void schedule_advance(struct schedule *schedule, struct step *step, size_t places)
{
    struct step moved = *step;
    places = MIN_OF(places, (size_t)(step - schedule->steps.items));
    memmove(step - places + 1, step - places, places * sizeof *step);
    *(step - places) = moved;
}

/* REACH_FORBIDDEN's record is the first, and the thread passes over it. */
struct schedule_layout schedule_layout(const struct schedule *schedule)
{
    struct schedule_layout layout = {sizeof(struct assembly_record)};
    layout.gates = reaches_count(schedule->reaches) * sizeof(struct assembly_record);
    layout.steps = layout.gates + schedule->pairs.count * sizeof(struct gate_record);
    layout.signatures = layout.steps + schedule->steps.count * sizeof(struct step_record);
    return layout;
}

static uint32_t offset_of_gate(struct schedule_layout layout, uint32_t index)
{
    return index < REACH_MOST_ASSEMBLIES
               ? index * sizeof(struct assembly_record)
               : layout.gates + (index - REACH_MOST_ASSEMBLIES) * sizeof(struct gate_record);
}

/* The run is on the profile's path for as long as it loads the assemblies whose methods come next.
 * So each of those lets the thread go on to the first method of the following one. */
static void find_horizons(const struct schedule *schedule, uint32_t ends[REACH_MOST_ASSEMBLIES])
{
    uint32_t latest = reaches_number(schedule->reaches, schedule->home);
    ends[latest] = schedule->steps.count;
    VEC_EACH (step, &schedule->steps) {
        const struct assembly *owner = step->prepares ? type_assembly(step->method->owner) : NULL;
        if (!owner || owner == assembly_core(owner->system) ||
            ends[reaches_number(schedule->reaches, owner)])
            continue;
        ends[latest] = MIN_OF(ends[latest], step - schedule->steps.items + LEAD);
        latest = reaches_number(schedule->reaches, owner);
        ends[latest] = schedule->steps.count;
    }
}

static void write_gates(const struct schedule *schedule, struct schedule_layout layout,
                        struct buffer *out)
{
    uint32_t ends[REACH_MOST_ASSEMBLIES] = {0};
    find_horizons(schedule, ends);
    buffer_zeros(out, layout.assemblies);
    for (uint32_t number = 1; number < reaches_count(schedule->reaches); number++) {
        const struct metadata *file =
            assembly_metadata(reaches_assembly(schedule->reaches, number));
        struct assembly_record record = {0,
                                         layout.steps + ends[number] * sizeof(struct step_record),
                                         file->mvid, file->pe.cli.metadata.size};
        const struct stamp *stamp = schedule->stamps[number];
        if (stamp) {
            record.stamp_offset = stamp_offset(stamp);
            record.unstamped = method_row(stamp->method).rva;
        }
        buffer_append(out, &record, sizeof record);
    }
    VEC_EACH (pair, &schedule->pairs) {
        struct gate_record record = {0, offset_of_gate(layout, pair->first),
                                     offset_of_gate(layout, pair->second)};
        buffer_append(out, &record, sizeof record);
    }
}

static void write_signature(const struct step *step, struct names *names, struct buffer *out)
{
    buffer_u8(out, FIXUP_TYPE_LOOKUP);
    if (step->type) {
        buffer_u8(out, FIXUP_TYPE_HANDLE);
        write_type(names, out, step->type, 0);
        return;
    }
    bool is_exact = !step->prepares && method_is_instantiation(step->method) &&
                    !(method_traits(step->method) & HAS_CANON);
    write_fixup_kind(out, FIXUP_METHOD_HANDLE, module_of_method(names, step->method));
    write_method(names, out, step->method, is_exact ? MEMBER_INSTANTIATING_STUB : 0, NULL);
}

static enum step_action action_of(const struct step *step)
{
    if (!step->prepares)
        return STEP_FINDS;
    bool has_slot = (method_row(step->method).flags & METHOD_ATTR_VIRTUAL) &&
                    !type_is_value(step->method->owner) && !step->method->arguments->count;
    return has_slot ? STEP_FILLS_SLOT : STEP_PREPARES;
}

static const struct step *step_taken_at(const struct schedule *schedule, size_t turn)
{
    size_t first = turn - turn % STRETCH, end = MIN_OF(first + STRETCH, schedule->steps.count);
    return &schedule->steps.items[end - 1 - turn % STRETCH];
}

void schedule_write(const struct schedule *schedule, struct names *names, struct buffer *out)
{
    struct schedule_layout layout = schedule_layout(schedule);
    write_gates(schedule, layout, out);
    buffer_zeros(out, layout.signatures - layout.steps);
    names->goes_by_rows = true; /* a step runs only on these very builds */
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = step_taken_at(schedule, i);
        struct step_record record = {offset_of_gate(layout, step->gate), out->size,
                                     action_of(step)};
        memcpy(out->data + layout.steps + i * sizeof record, &record, sizeof record);
        write_signature(step, names, out);
    }
    names->goes_by_rows = false;
    buffer_align(out, sizeof(uint32_t));
}

void schedule_free(struct schedule *schedule)
{
    if (schedule->reaches)
        reaches_free(schedule->reaches);
    vec_free(&schedule->steps);
    vec_free(&schedule->pairs);
    map_free(&schedule->pair_of);
}
