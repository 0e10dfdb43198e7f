/* Turns stacks of sites into stacks of methods, and reads from their frames what each sample means.
 */
#include "model/process.h"

enum frame_role {
    ROLE_NOT_YET_KNOWN,
    ROLE_PLAIN,
    ROLE_NAMELESS,
    ROLE_POLL,
    ROLE_WAIT,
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
    {"System.Threading.", "Wait", ROLE_WAIT},
    {"System.Threading.Thread", "Sleep", ROLE_WAIT},
    {"System.Threading.Thread", "Join", ROLE_WAIT},
    {"System.Threading.Thread", "Yield", ROLE_WAIT},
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
    uint64_t *running; /* by method */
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
    const char *type = model_text(model, method->type_name);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (strncmp(type, ROLES[i].type, strlen(ROLES[i].type)) == 0 &&
            strstr(model_text(model, method->name), ROLES[i].method))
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
    if (role == ROLE_NAMELESS || (role == ROLE_WAIT && below == ROLE_BRIDGE))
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
    uint64_t *by_method = NEW_ARRAY(uint64_t, process->model->methods.count + 1);
    VEC_EACH (thread, &process->run->activity.threads)
        VEC_EACH (row, &thread->samples)
            if (row->state == SAMPLE_RUNNING) {
                top_site(process, row)->running += row->count;
                by_method[top_site(process, row)->method] += row->count;
            }
    return by_method;
}

static bool is_in_pile(const struct linker *linker, const struct samples *row)
{
    const struct site *site = top_site(linker->process, row);
    return row->state == SAMPLE_RUNNING && !linker->process->sampling.is_exact && site->address &&
           site->running >= SMALLEST_PILE &&
           100 * site->running >= PILE_PERCENT * linker->running[site->method];
}

static struct samples link_row(const struct linker *linker, struct samples row)
{
    row.is_at_safe_point = is_in_pile(linker, &row);
    row.raw_stack = linker->linked.items[row.stack];
    row.stack = linker->charged.items[row.raw_stack];
    enum frame_role role = linker->stack_roles.items[row.raw_stack];
    row.is_at_safe_point |= role == ROLE_POLL;
    if (role == ROLE_POLL) /* it stopped there only because the sampler asked */
        row.state = SAMPLE_RUNNING;
    else if (row.state == SAMPLE_NATIVE && role == ROLE_WAIT)
        row.state = SAMPLE_WAITING;
    else if (row.state == SAMPLE_NATIVE && role == ROLE_BRIDGE)
        row.state = SAMPLE_BRIDGE_WAIT;
    return row;
}

/* Neighbours that differed only in their addresses become one row. */
static void link_thread(const struct linker *linker, struct model_thread *thread, int64_t interval)
{
    size_t kept = 0;
    VEC_EACH (unlinked, &thread->samples) {
        struct samples row = link_row(linker, *unlinked);
        if (kept && samples_continue(&thread->samples.items[kept - 1], &row, interval))
            samples_extend(&thread->samples.items[kept - 1], &row);
        else
            thread->samples.items[kept++] = row;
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
        link_thread(&linker, thread, process->sampling.interval);
    VEC_EACH (thrown, &activity->exceptions)
        thrown->stack = linker.linked.items[thrown->stack];
    vec_free(&activity->stacks);
    activity->stacks = linker.stacks;
    activity_sort(activity);
}
