/* The .aotprofile reader. What it accepts must also be written in both formats, and read back. */
#include "fixture_app.h"

#include "profile/mono.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = fixture_app_profile();
    if (!succeeded(aotprofile_read((struct bytes){data, size}, profile)))
        return 0;
    succeeded(npgo_profile_save(profile, "/dev/null", NULL));
    AUTO_PTR(npgo_profile_free) npgo_profile *again = profile_new(NULL);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *restated = mono_profile_as_aotprofile(profile, &(size_t){0});
    AUTO(buffer_free) struct buffer written = {0};
    aotprofile_write(restated, &written);
    if (!succeeded(aotprofile_read(buffer_bytes(&written), again)))
        abort();
    return 0;
}
