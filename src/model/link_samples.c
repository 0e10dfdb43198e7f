/* Turns stacks of sites into stacks of methods, and reads from their frames what each sample means.
 */
#include "model/frame_roles.h"
#include "model/process.h"
#include "model/safe_points.h"

/* A GC poll before .NET 9, and a hijacked return in any version, leave no frame of their own. Both
 * show as a pile of samples on one instruction, whereas a loop's samples spread over several. */
enum { SMALLEST_PILE = 20, PILE_PERCENT = 95, CALL_SIZE = 5 };

struct linker {
    const struct model *model;
    const struct process *process;
    uint64_t *running; /* by compilation */
    bool polls_have_frames;
    uint64_t *piled;           /* by compilation, its samples in piles */
    struct map sampled_bodies; /* by address; unlike `site_at`, it outlasts an unload */
    stack_vec stacks;
    struct map index;
    uint8_t *method_roles;
    VEC(uint8_t) stack_roles;
    u32_vec linked; /* for each stack of sites, its stack of methods */
};

static void linker_free(struct linker *linker)
{
    map_free(&linker->index);
    map_free(&linker->sampled_bodies);
    free(linker->method_roles);
    free(linker->running);
    free(linker->piled);
    vec_free(&linker->stack_roles);
    vec_free(&linker->linked);
}

static enum frame_role role_of(struct linker *linker, uint32_t method)
{
    if (!linker->method_roles[method])
        linker->method_roles[method] = (uint8_t)model_frame_role(linker->model, method);
    return linker->method_roles[method];
}

static uint32_t link_frame(struct linker *linker, struct stack_frame frame)
{
    enum frame_role role = role_of(linker, frame.method);
    if (role == ROLE_NAMELESS && frame.caller &&
        linker->stacks.items[frame.caller - 1].method == frame.method)
        return frame.caller; /* one label does for a row of unknown frames */
    uint32_t stack = stacks_intern(&linker->stacks, &linker->index, frame);
    if (stack < linker->stack_roles.count)
        return stack;
    enum frame_role below = linker->stack_roles.items[frame.caller];
    if (role == ROLE_NAMELESS || (role != ROLE_POLL && below == ROLE_BRIDGE))
        role = below;
    vec_push(&linker->stack_roles, (uint8_t)role);
    return stack;
}

static struct site *top_site(const struct process *process, const struct samples *row)
{
    uint32_t site = activity_frame(&process->run->activity, row->stack).method;
    return &process->sampling.sites.items[site - 1];
}

static uint64_t *count_running(const struct process *process)
{
    uint64_t *by_body = NEW_ARRAY(uint64_t, process->run->compilations.count + 1);
    VEC_EACH (thread, &process->run->activity.threads)
        VEC_EACH (row, &thread->samples)
            if (row->state == SAMPLE_RUNNING) {
                top_site(process, row)->running += row->count;
                by_body[top_site(process, row)->body] += row->count;
            }
    return by_body;
}

static bool has_sampled_neighbour(const struct linker *linker, const struct site *site)
{
    for (uint64_t near = site->address - (CALL_SIZE - 1); near != site->address + CALL_SIZE; near++)
        if (near != site->address && map_get(&linker->sampled_bodies, near) == site->body)
            return true;
    return false;
}

static bool is_pile(const struct linker *linker, const struct site *site)
{
    return site->body && site->running >= SMALLEST_PILE &&
           (100 * site->running >= PILE_PERCENT * linker->running[site->body] ||
            (linker->polls_have_frames && !has_sampled_neighbour(linker, site)));
}

/* A method with several calls has a pile after each, and no samples beside them. */
static void count_piled(struct linker *linker)
{
    const struct process *process = linker->process;
    linker->piled = NEW_ARRAY(uint64_t, process->run->compilations.count + 1);
    VEC_EACH (site, &process->sampling.sites)
        if (site->running)
            *map_slot(&linker->sampled_bodies, site->address) = site->body;
    VEC_EACH (site, &process->sampling.sites)
        if (is_pile(linker, site))
            linker->piled[site->body] += site->running;
}

static bool is_in_pile(const struct linker *linker, const struct samples *row)
{
    const struct site *site = top_site(linker->process, row);
    return 100 * linker->piled[site->body] >= PILE_PERCENT * linker->running[site->body] &&
           is_pile(linker, site);
}

static enum sample_state state_of(const struct linker *linker, enum sample_state sampled,
                                  enum frame_role role)
{
    if (role == ROLE_POLL) /* it stopped there only because the sampler asked */
        return SAMPLE_RUNNING;
    if (linker->process->sampling.is_exact)
        return sampled;
    if (role == ROLE_BLOCK || (role == ROLE_WAIT && sampled == SAMPLE_NATIVE))
        return SAMPLE_WAITING;
    return role == ROLE_BRIDGE && sampled == SAMPLE_NATIVE ? SAMPLE_BRIDGE_WAIT : sampled;
}

static struct samples link_row(const struct linker *linker, const struct samples *unlinked)
{
    struct samples row = {.raw_stack = linker->linked.items[unlinked->stack]};
    enum frame_role role = linker->stack_roles.items[row.raw_stack];
    row.stack = row.raw_stack;
    row.state = state_of(linker, unlinked->state, role);
    row.is_at_safe_point =
        !linker->process->sampling.is_exact &&
        (role == ROLE_POLL || (row.state == SAMPLE_RUNNING && is_in_pile(linker, unlinked)));
    return row;
}

/* Totals that differed only in their addresses become one. */
static void link_thread(const struct linker *linker, struct model_thread *thread)
{
    AUTO(map_free) struct map numbers = {0};
    size_t kept = 0;
    VEC_EACH (unlinked, &thread->samples) {
        struct samples row = link_row(linker, unlinked);
        uint64_t count = unlinked->count;
        uint64_t *number = map_slot(&numbers, (uint64_t)row.raw_stack << 32 | row.state << 1 |
                                                  row.is_at_safe_point);
        if (!*number) {
            thread->samples.items[kept] = row;
            *number = ++kept;
        }
        thread->samples.items[*number - 1].count += count;
        vec_push(&thread->log.renumbered, (uint32_t)*number - 1);
    }
    thread->samples.count = kept;
}

void process_link_samples(struct process *process)
{
    struct activity *activity = &process->run->activity;
    map_free(&process->sampling.stack_index); /* the largest table, and no longer needed */
    AUTO(linker_free)
    struct linker linker = {process->model, process, count_running(process),
                            run_polls_have_frames(process->model, process->run),
                            .method_roles = NEW_ARRAY(uint8_t, process->model->methods.count + 1)};
    count_piled(&linker);
    vec_push(&linker.stack_roles, ROLE_PLAIN); /* stack 0 is the caller of outermost frames */
    vec_push(&linker.linked, 0);
    VEC_EACH (frame, &activity->stacks) {
        struct stack_frame linked = {linker.linked.items[frame->caller],
                                     process->sampling.sites.items[frame->method - 1].method};
        vec_push(&linker.linked, link_frame(&linker, linked));
    }
    VEC_EACH (thread, &activity->threads)
        link_thread(&linker, thread);
    for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        VEC_EACH (incident, &activity->incidents[kind])
            incident->stack = linker.linked.items[incident->stack];
    vec_free(&activity->stacks);
    activity->stacks = linker.stacks;
    activity_sort(activity);
    if (process->sampling.deepest_frame > TOPMOST_FRAMES)
        run_charge_safe_points(process->model, process->run);
}
