/* The .mibc reader. What it accepts must also be written, and read back as many entries. */
#include "fuzz.h"

#include "profile/mibc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_PTR(npgo_profile_free)
    npgo_profile *profile = profile_new(NULL), *again = profile_new(NULL);
    AUTO(buffer_free) struct buffer written = {0};
    if (!succeeded(mibc_read((struct bytes){data, size}, "fuzz", profile)) ||
        !succeeded(mibc_write(profile, &written)))
        return 0;
    if (!succeeded(mibc_read(buffer_bytes(&written), "fuzz", again)) ||
        again->entries.count != profile->entries.count)
        abort();
    return 0;
}
