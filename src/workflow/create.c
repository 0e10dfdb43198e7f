#include "profile/convert/convert.h"
#include "workflow/trace.h"

npgo_error *npgo_profile_create(const npgo_trace *trace, const struct npgo_create_options *options,
                                npgo_profile **profile, struct npgo_create_summary *summary)
{
    return convert_to_profile(&trace->model, trace->name,
                              options ? options : &(struct npgo_create_options){0}, profile,
                              summary ? summary : &(struct npgo_create_summary){0});
}
