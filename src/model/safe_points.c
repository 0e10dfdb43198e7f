#include "model/safe_points.h"

#include "base/text.h"
#include "model/frame_roles.h"
#include "model/spelling.h"
#include "model/totals.h"

enum { FIRST_VERSION_WITH_POLL_FRAMES = 9, MOST_EXCESS_PERCENT = 3 };

struct charger {
    struct model *model;
    struct activity *activity;
    bool polls_have_frames;
    uint32_t *certain; /* for each stack, itself or the nearest caller that polls do not inflate */
    struct map labels; /* by method */
    struct map stack_index;
};

bool run_polls_have_frames(const struct model *model, const struct model_run *run)
{
    return run->facts.runtime == MODEL_RUNTIME_CORECLR &&
           strtol(model_text(model, run->facts.runtime_version), NULL, 10) >=
               FIRST_VERSION_WITH_POLL_FRAMES;
}

uint32_t samples_stopped_in(const struct model *model, const struct activity *activity,
                            const struct samples *row)
{
    uint32_t stopped = row->raw_stack;
    for (uint32_t stack = stopped; row->is_at_safe_point && stack;) {
        struct stack_frame frame = activity_frame(activity, stack);
        enum frame_role role = model_frame_role(model, frame.method);
        if (role != ROLE_POLL && role != ROLE_NAMELESS)
            break;
        stack = frame.caller;
        stopped = role == ROLE_POLL && stack ? stack : stopped;
    }
    return stopped;
}

/* While this runs, a row's `stack` is the one that it stopped in. A return from native code polls
 * too, with no frame, and the class library makes most such calls. */
static bool may_be_at_poll(const struct charger *charger, const struct samples *row)
{
    uint32_t method = activity_frame(charger->activity, row->stack).method;
    return row->is_at_safe_point &&
           (row->stack != row->raw_stack || !charger->polls_have_frames ||
            text_starts_with(model_method_assembly(charger->model, method), "System."));
}

static uint64_t *count_under_each_stack(const struct charger *charger, bool at_polls)
{
    const struct activity *activity = charger->activity;
    AUTO_FREE uint64_t *self = NEW_ARRAY(uint64_t, activity->stacks.count + 1);
    VEC_EACH (thread, &activity->threads)
        VEC_EACH (row, &thread->samples)
            if (row->state == SAMPLE_RUNNING && may_be_at_poll(charger, row) == at_polls)
                self[row->stack] += row->count;
    return stacks_subtotals(&activity->stacks, self);
}

/* Exact samples show how a caller's time is really divided. A callee keeps its samples at polls if
 * its share of them is not much above its share of the exact ones. */
static void find_certain_frames(struct charger *charger)
{
    const struct activity *activity = charger->activity;
    AUTO_FREE uint64_t *polled = count_under_each_stack(charger, true);
    AUTO_FREE uint64_t *others = count_under_each_stack(charger, false);
    double most_excess = (double)(polled[0] + others[0]) * MOST_EXCESS_PERCENT / 100;
    charger->certain = NEW_ARRAY(uint32_t, activity->stacks.count + 1);
    for (uint32_t stack = 1; stack <= activity->stacks.count; stack++) {
        uint32_t caller = activity_frame(activity, stack).caller;
        double share = others[stack] ? (double)others[stack] / (double)others[caller] : 0;
        double expected = share * (double)polled[caller];
        bool is_believed = charger->certain[caller] == caller &&
                           (double)polled[stack] <= expected + MIN_OF(expected, most_excess);
        charger->certain[stack] = is_believed || !caller ? stack : charger->certain[caller];
    }
}

static uint32_t label_under(struct model *model, uint32_t method)
{
    AUTO(buffer_free) struct buffer name = {0};
    buffer_text(&name, LABEL_UNDER);
    model_spell_method(model, method, &name);
    buffer_u8(&name, ']');
    struct model_method label = {IDENTITY_NAME, model_method(model, method)->assembly};
    label.name = model_add_name(model, buffer_string(&name));
    return model_add_method(model, label);
}

static uint32_t stack_under(struct charger *charger, uint32_t stack)
{
    uint32_t method = activity_frame(charger->activity, stack).method;
    uint64_t *label = map_slot(&charger->labels, method);
    if (!*label)
        *label = label_under(charger->model, method);
    return stacks_intern(&charger->activity->stacks, &charger->stack_index,
                         (struct stack_frame){stack, (uint32_t)*label});
}

void run_charge_safe_points(struct model *model, struct model_run *run)
{
    struct charger charger = {model, &run->activity, run_polls_have_frames(model, run)};
    bool has_any = false;
    VEC_EACH (thread, &run->activity.threads)
        VEC_EACH (row, &thread->samples) {
            row->stack = samples_stopped_in(model, &run->activity, row);
            has_any |= row->is_at_safe_point;
        }
    if (!has_any)
        return;
    find_certain_frames(&charger);
    VEC_EACH (thread, &run->activity.threads)
        VEC_EACH (row, &thread->samples)
            if (row->is_at_safe_point)
                row->stack = stack_under(&charger, may_be_at_poll(&charger, row)
                                                       ? charger.certain[row->stack]
                                                       : row->stack);
    free(charger.certain);
    map_free(&charger.labels);
    map_free(&charger.stack_index);
}
