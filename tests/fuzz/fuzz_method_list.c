/* The method list's reader, and by itself the parser of its type names. */
#include "fixture_app.h"

#include "base/text.h"
#include "profile/method_list.h"
#include "types/reflection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = fixture_app_profile();
    AUTO(buffer_free) struct buffer decoded = {0}, spelled = {0};
    text_from_utf8(&decoded, (struct bytes){data, size});
    AUTO_FREE char *text = str_copy(buffer_string(&decoded));
    const struct type *type = reflection_parse(profile->types, text);
    if (type)
        reflection_spell(&spelled, type);
    if (succeeded(method_list_read(text, profile)))
        succeeded(npgo_profile_save(profile, "/dev/null", NULL));
    return 0;
}
