#include "workflow/startup/samples.h"

#include <math.h>

/* The z-score for a significance level of about 1%. */
static const double LEAST_DEVIATIONS = 2.5;
/* Two identical copies of an app can differ in speed by this much, just by their location. */
static const double LEAST_SHARE = 0.02;

static int compare_values(const void *a, const void *b)
{
    return ORDER_OF(*(const double *)a, *(const double *)b);
}

static double quantile(const samples *sorted, double share)
{
    double place = share * (double)(sorted->count - 1);
    double below = sorted->items[(size_t)floor(place)], above = sorted->items[(size_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

struct npgo_spread samples_spread(samples *values)
{
    vec_sort(values, compare_values);
    return (struct npgo_spread){quantile(values, 0.5), quantile(values, 0.25),
                                quantile(values, 0.75)};
}

/* The Mann-Whitney test, by its normal approximation. */
enum npgo_verdict samples_compare(samples *before, samples *after)
{
    if (MIN_OF(before->count, after->count) < FEWEST_TELLING_SAMPLES)
        return NPGO_NO_VERDICT;
    double lead = 0, pairs = (double)(before->count * after->count);
    VEC_EACH (earlier, before) {
        VEC_EACH (later, after)
            lead += ORDER_OF(*earlier, *later) / 2.0;
    }
    double deviation = sqrt(pairs * (double)(before->count + after->count + 1) / 12);
    double ratio = samples_spread(before).median / samples_spread(after).median;
    if (fabs(lead) < LEAST_DEVIATIONS * deviation || fabs(ratio - 1) < LEAST_SHARE)
        return NPGO_NO_DIFFERENCE;
    return lead > 0 ? NPGO_FASTER : NPGO_SLOWER;
}

bool spread_exceeds(struct npgo_spread spread, struct npgo_spread baseline, double tolerance)
{
    return spread.lower_quartile > baseline.upper_quartile * (1 + tolerance);
}
