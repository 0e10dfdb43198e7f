/* Takes the place of the workflow layer in netpgo-device, which has no store and no converter. */
#include "workflow/output_kind.h"

#include <netpgo/conversion.h>
#include <netpgo/tuning.h>

void npgo_tune_process(void)
{
}

static npgo_error *refusal(void)
{
    return error_usage("netpgo-device writes only traces. Name a .nettrace, and convert it with "
                       "netpgo on another machine");
}

npgo_error *npgo_conversion_new(struct npgo_collect_options *options, enum npgo_format format,
                                npgo_conversion **conversion)
{
    *conversion = NULL;
    bool is_trace =
        format == NPGO_FORMAT_NETTRACE && output_kind_of(options->output) == OUTPUT_TRACE;
    return is_trace ? NULL : refusal();
}

npgo_error *npgo_conversion_finish(npgo_conversion *conversion,
                                   const struct npgo_collect_status *status)
{
    (void)conversion, (void)status;
    return refusal();
}

const char *npgo_conversion_output(const npgo_conversion *conversion, size_t index)
{
    (void)conversion, (void)index;
    return NULL;
}

void npgo_conversion_free(npgo_conversion *conversion)
{
    (void)conversion;
}
