/* Turns stacks of sites into stacks of methods, and reads from their frames what each sample means.
 */
#include "base/text.h"
#include "model/process.h"

enum frame_role {
    ROLE_NOT_YET_KNOWN,
    ROLE_PLAIN,
    ROLE_NAMELESS,
    ROLE_POLL,
    ROLE_BLOCK, /* does nothing but give up the processor */
    ROLE_WAIT,  /* waits if it is in native code, and may be at work otherwise */
    ROLE_BRIDGE
};

/* Types by their start, and methods by any part, since generated stubs wrap a method's name. */
static const struct {
    const char *type, *method;
    enum frame_role role;
} ROLES[] = {
    {"System.Threading.Thread", "PollGC", ROLE_POLL},
    {"System.Runtime.InteropServices.GCHandle", "InternalGetBridgeWait", ROLE_BRIDGE},
    {"System.Runtime.InteropServices.Java", "WaitForGCBridgeFinish", ROLE_BRIDGE},
    {"Android.Runtime.", "WaitForBridgeProcessing", ROLE_BRIDGE},
    {"Android.Runtime.", "WaitForGCBridgeProcessing", ROLE_BRIDGE},
    {"System.Threading.Thread", "Sleep", ROLE_BLOCK},
    {"System.Threading.Thread", "Yield", ROLE_BLOCK},
    {"System.Threading.WaitHandle", "WaitOneNoCheck", ROLE_BLOCK},
    {"System.Threading.LowLevelLifoSemaphore", "WaitNative", ROLE_BLOCK},
    {"System.Threading.", "Wait", ROLE_WAIT},
    {"System.Threading.Thread", "Join", ROLE_WAIT},
    {"System.Threading.Monitor", "Enter", ROLE_WAIT},
    {"System.Threading.Lock", "Enter", ROLE_WAIT},
    {"System.Threading.LowLevel", "Acquire", ROLE_WAIT},
    {"System.GC", "WaitFor", ROLE_WAIT},
    {"System.Net.Sockets.SocketAsyncEngine", "EventLoop", ROLE_WAIT},
    {"Interop", "Wait", ROLE_WAIT},
    {"Interop", "GetQueuedCompletionStatus", ROLE_WAIT},
    {"Interop", "Poll", ROLE_WAIT},
    {"dynamicClass", "IL_STUB_PInvoke", ROLE_NAMELESS},
    {"", LABEL_UNKNOWN, ROLE_NAMELESS},
};

/* Before .NET 9 a poll has no frame, and a return from code without safe points never has. Both
 * show as samples piled on one instruction, where those of a loop spread over several. */
enum { SMALLEST_PILE = 20, PILE_PERCENT = 95 };

struct linker {
    const struct model *model;
    const struct process *process;
    uint64_t *running; /* by compilation */
    stack_vec stacks;
    struct map index;
    uint8_t *method_roles;
    VEC(uint8_t) stack_roles;
    u32_vec charged; /* for each stack, the one that its samples are charged to */
    u32_vec linked;  /* for each stack of sites, its stack of methods */
};

static void linker_free(struct linker *linker)
{
    map_free(&linker->index);
    free(linker->method_roles);
    free(linker->running);
    vec_free(&linker->stack_roles);
    vec_free(&linker->charged);
    vec_free(&linker->linked);
}

static enum frame_role find_role(const struct model *model, const struct model_method *method)
{
    const char *type = model_name(model, method->type_name);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (text_starts_with(type, ROLES[i].type) &&
            strstr(model_name(model, method->name), ROLES[i].method))
            return ROLES[i].role;
    return ROLE_PLAIN;
}

static enum frame_role role_of(struct linker *linker, uint32_t method)
{
    if (!linker->method_roles[method])
        linker->method_roles[method] =
            (uint8_t)find_role(linker->model, model_method(linker->model, method));
    return linker->method_roles[method];
}

static uint32_t link_frame(struct linker *linker, struct stack_frame frame)
{
    enum frame_role role = role_of(linker, frame.method);
    if (role == ROLE_NAMELESS && frame.caller &&
        linker->stacks.items[frame.caller - 1].method == frame.method)
        return frame.caller; /* one label does for a row of unknown frames */
    uint32_t stack = stacks_intern(&linker->stacks, &linker->index, frame);
    if (stack < linker->charged.count)
        return stack;
    enum frame_role below = linker->stack_roles.items[frame.caller];
    if (role == ROLE_NAMELESS || (role != ROLE_POLL && below == ROLE_BRIDGE))
        role = below;
    vec_push(&linker->stack_roles, (uint8_t)role);
    vec_push(&linker->charged,
             role == ROLE_POLL && frame.caller ? linker->charged.items[frame.caller] : stack);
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

static bool is_in_pile(const struct linker *linker, const struct samples *row)
{
    const struct site *site = top_site(linker->process, row);
    return !linker->process->sampling.is_exact && site->body && site->running >= SMALLEST_PILE &&
           100 * site->running >= PILE_PERCENT * linker->running[site->body];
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
    row.stack = linker->charged.items[row.raw_stack];
    row.state = state_of(linker, unlinked->state, role);
    row.is_at_safe_point =
        role == ROLE_POLL || (row.state == SAMPLE_RUNNING && is_in_pile(linker, unlinked));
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
                            .method_roles = NEW_ARRAY(uint8_t, process->model->methods.count + 1)};
    vec_push(&linker.stack_roles, ROLE_PLAIN); /* stack 0 is the caller of outermost frames */
    vec_push(&linker.charged, 0);
    vec_push(&linker.linked, 0);
    VEC_EACH (frame, &activity->stacks) {
        struct stack_frame linked = {linker.linked.items[frame->caller],
                                     process->sampling.sites.items[frame->method - 1].method};
        vec_push(&linker.linked, link_frame(&linker, linked));
    }
    VEC_EACH (thread, &activity->threads)
        link_thread(&linker, thread);
    VEC_EACH (thrown, &activity->exceptions)
        thrown->stack = linker.linked.items[thrown->stack];
    vec_free(&activity->stacks);
    activity->stacks = linker.stacks;
    activity_sort(activity);
}
