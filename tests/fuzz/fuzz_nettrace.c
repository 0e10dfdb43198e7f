/* The reader, every payload, the model, and a profile of the fixture app made from it. */
#include "fuzz.h"

#include "base/json.h"
#include "profile/profile.h"
#include "trace/nettrace.h"
#include "trace/payload_json.h"
#include "workflow/trace.h"

#include <netpgo/create.h>

static bool wants_all(void *context, const struct event_type *type)
{
    (void)context, (void)type;
    return true;
}

static npgo_error *decode(void *context, const struct event *event)
{
    (void)context;
    AUTO(buffer_free) struct buffer text = {0};
    payload_append_json(&text, event);
    AUTO_PTR(cJSON_Delete) cJSON *parsed = cJSON_Parse(buffer_string(&text));
    if (!parsed)
        abort();
    return NULL;
}

static npgo_error *convert(const uint8_t *data, size_t size)
{
    AUTO(intake_free) struct intake intake = {0};
    TRY(intake_begin(&intake, "fuzz", NULL));
    event_stream_add_sink(&intake.stream, (struct event_sink){NULL, wants_all, decode});
    AUTO_PTR(nettrace_free) struct nettrace *reader = nettrace_new(&intake.stream);
    TRY(nettrace_feed(reader, (struct bytes){data, size / 3}));
    TRY(nettrace_feed(reader, (struct bytes){data + size / 3, size - size / 3}));
    TRY(nettrace_finish(reader));
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(intake_finish(&intake, &trace));
    const char *references[] = {FIXTURES "/generics.dll", FIXTURES "/shapes.dll"};
    struct npgo_create_options options = {references, COUNT_OF(references),
                                          .only_references = true};
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    TRY(npgo_profile_create(trace, &options, &profile, NULL));
    return npgo_profile_save(profile, "/dev/null", NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    succeeded(convert(data, size));
    return 0;
}
