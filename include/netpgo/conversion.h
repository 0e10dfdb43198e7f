/* Making a store, a profile or a viewer's file of a trace while it is being collected. The trace is
 * kept as well. */
#ifndef NETPGO_CONVERSION_H
#define NETPGO_CONVERSION_H

#include <netpgo/collect.h>
#include <netpgo/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_conversion npgo_conversion;

/* Call before npgo_collector_new. If the output is a store, or is named as a store or a profile,
 * this points the options at a .nettrace beside it, and takes their on_data. Any `format` but
 * NPGO_FORMAT_NETTRACE is written beside the trace. Gives NULL if there is nothing to convert;
 * otherwise the conversion must outlive the collector. */
npgo_error *npgo_conversion_new(struct npgo_collect_options *options, enum npgo_format format,
                                npgo_conversion **conversion);
/* Call once the collector has run and the trace is finished, whole or not. */
npgo_error *npgo_conversion_finish(npgo_conversion *conversion,
                                   const struct npgo_collect_status *status);
/* The files written so far; NULL past the last. */
const char *npgo_conversion_output(const npgo_conversion *conversion, size_t index);
void npgo_conversion_free(npgo_conversion *conversion);

#ifdef __cplusplus
}
#endif
#endif
