/* Finds the method at each sampled address, at the time it was seen there. */
#include "model/process.h"
#include "model/symbols.h"

/* An entry-point event gives no size. Such code is taken to run up to the next code that is known,
 * but no further than this. */
enum { MOST_GUESSED_SIZE = 64 << 10 };

enum range_source { FROM_MAPPING, FROM_SYMBOL, FROM_ENTRY_POINT, FROM_CODE };

struct range {
    uint64_t start, end;
    uint64_t reach; /* the furthest end of this range and those before it */
    enum range_source source;
    uint32_t method_or_name;
    const struct compilation *code;
};

typedef VEC(struct range) range_vec;

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return ORDER_OF(a->start, b->start);
    return a->code != b->code ? ORDER_OF((uintptr_t)a->code, (uintptr_t)b->code)
                              : ORDER_OF(a->method_or_name, b->method_or_name);
}

static void sort_ranges(range_vec *ranges)
{
    vec_sort(ranges, compare_ranges);
    uint64_t next_start = UINT64_MAX, reach = 0;
    for (size_t i = ranges->count; i--;) {
        struct range *range = &ranges->items[i];
        if (i + 1 < ranges->count && range[1].start != range->start)
            next_start = range[1].start;
        if (range->source == FROM_ENTRY_POINT)
            range->end = MIN_OF(range->end, next_start);
    }
    VEC_EACH (range, ranges)
        range->reach = reach = MAX_OF(reach, range->end);
}

/* After a late attach, code that was already in use lies unannounced between the entry points. */
static bool began_late(const struct process *process)
{
    VEC_EACH (module, &process->run->facts.modules)
        if (module->load_time != NO_TIME && module->assembly &&
            strcmp(
                model_text(process->model, model_assembly(process->model, module->assembly)->name),
                "System.Private.CoreLib") == 0)
            return false;
    return process->run->facts.modules.count > 0;
}

static range_vec managed_ranges(const struct process *process)
{
    range_vec ranges = {0};
    uint32_t guessed_size = began_late(process) ? 1 : MOST_GUESSED_SIZE;
    VEC_EACH (code, &process->run->compilations)
        if (code->address)
            vec_push(&ranges,
                     (struct range){code->address,
                                    code->address + (code->size ? code->size : guessed_size), 0,
                                    code->size ? FROM_CODE : FROM_ENTRY_POINT, code->method, code});
    sort_ranges(&ranges);
    return ranges;
}

static range_vec native_ranges(const struct process *process, enum range_source source)
{
    range_vec ranges = {0};
    VEC_EACH (native, &process->sampling.native_ranges)
        if (native->is_symbol == (source == FROM_SYMBOL))
            vec_push(&ranges, (struct range){native->start, native->end, 0, source, native->name});
    sort_ranges(&ranges);
    return ranges;
}

/* In order of preference: code loaded by that time, code known only from rundown, unloaded code.
 * The last counts because at exit a runtime reports everything as unloaded while its threads still
 * run. */
static int fitness_at(const struct compilation *code, int64_t time)
{
    if (!code)
        return 1;
    if (code->time > time)
        return code->is_precompiled; /* it lay in its image before it was looked up */
    if (code->unload_time != NO_TIME && code->unload_time < time)
        return 2;
    return code->time == NO_TIME ? 3 : 4;
}

static const struct range *find_range(const range_vec *ranges, const struct site *site)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= site->address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct range *best = NULL;
    int best_fitness = 0;
    while (low-- && ranges->items[low].reach > site->address) {
        const struct range *range = &ranges->items[low];
        int fitness = range->end > site->address ? fitness_at(range->code, site->time) : 0;
        bool is_newer = best && range->code && range->code->time > best->code->time;
        if (fitness > best_fitness || (fitness == best_fitness && is_newer)) {
            best = range;
            best_fitness = fitness;
        }
    }
    return best;
}

void process_link_sites(struct process *process)
{
    if (!process->sampling.sites.count)
        return;
    struct model *model = process->model;
    AUTO_VEC range_vec managed = managed_ranges(process);
    AUTO_VEC range_vec symbols = native_ranges(process, FROM_SYMBOL);
    AUTO_VEC range_vec mappings = native_ranges(process, FROM_MAPPING);
    AUTO(map_free) struct map methods = {0}; /* by the name of a symbol or a mapping */
    VEC_EACH (site, &process->sampling.sites) {
        size_t number = (size_t)(site - process->sampling.sites.items) + 1;
        if (number <= SITE_CUT) {
            site->method = model_add_label(model, number == SITE_CUT ? LABEL_CUT : LABEL_NO_STACK);
            continue;
        }
        const struct range *range = find_range(&managed, site);
        if (!range || range->source == FROM_ENTRY_POINT) {
            const struct range *symbol = find_range(&symbols, site);
            range = symbol ? symbol : range ? range : find_range(&mappings, site);
        }
        if (range && range->code) {
            site->method = range->method_or_name;
            site->body = (uint32_t)(range->code - process->run->compilations.items) + 1;
        } else if (range) {
            uint64_t *method = map_slot(&methods, range->method_or_name);
            if (!*method)
                *method = model_add_symbol(model, model_text(model, range->method_or_name));
            site->method = (uint32_t)*method;
        } else {
            site->method = model_add_label(model, LABEL_UNKNOWN);
        }
    }
}
