/* Profiles as files: telling the formats and containers apart, and saving. */
#include "base/output.h"
#include "base/text.h"
#include "base/zip.h"
#include "profile/mibc.h"

enum { LARGEST_UNZIPPED_PROFILE = 1 << 30 };

/* The entry is named after the archive, but archives get renamed: any lone .dll will do. */
static npgo_error *unzip_profile(struct bytes archive, struct buffer *out)
{
    AUTO_PTR(zip_close) struct zip *zip = NULL;
    TRY(zip_open(archive, &zip));
    unsigned found = 0;
    for (struct zip_entry entry;;) {
        TRY(zip_next(zip, &entry));
        if (!entry.name)
            break;
        if ((text_ends_with(entry.name, ".dll") || text_ends_with(entry.name, ".mibc") ||
             text_ends_with(entry.name, ".aotprofile")) &&
            !found++)
            TRY(zip_read_rest(zip, LARGEST_UNZIPPED_PROFILE, out));
    }
    if (found != 1)
        return error_new("a zipped profile holds one .dll, and this archive holds %u", found);
    return NULL;
}

static npgo_error *read_bare(struct bytes file, const char *path, npgo_profile *profile)
{
    if (bytes_start_with(file, "MZ", 2))
        return mibc_read(file, path, profile);
    if (!file.size)
        return error_new("%s: the file is empty: no profile starts at offset 0. Record it again",
                         path);
    if (bytes_start_with(file, "Nettrace", 8) || bytes_start_with(file, "SQLite", 6))
        return error_new("%s: a trace, not a profile. Convert it with `netpgo create-mibc`", path);
    return error_new("%s: not a profile: neither a .mibc nor an .aotprofile starts at offset 0",
                     path);
}

npgo_error *profile_load(const char *path, struct type_system *types, const struct npgo_log *log,
                         npgo_profile **profile)
{
    AUTO(file_contents_free) struct file_contents contents = {0};
    AUTO(buffer_free) struct buffer unzipped = {0};
    TRY(file_load(path, &contents));
    AUTO_PTR(npgo_profile_free) npgo_profile *loaded = profile_new(types);
    loaded->was_zipped = zip_has_magic(contents.bytes);
    if (loaded->was_zipped)
        TRY(error_within(unzip_profile(contents.bytes, &unzipped), "%s", path));
    TRY(read_bare(loaded->was_zipped ? buffer_bytes(&unzipped) : contents.bytes, path, loaded));
    if (!loaded->entries.count)
        log_write(log, NPGO_LOG_WARNING, "%s: the profile holds no methods", path);
    *profile = TAKE(loaded);
    return NULL;
}

npgo_error *npgo_profile_open(const char *path, const struct npgo_log *log, npgo_profile **profile)
{
    return profile_load(path, NULL, log, profile);
}

static npgo_error *save_zipped(struct bytes bare, const char *path)
{
    AUTO_FREE char *name = str_format("%s.dll", path_name(path));
    AUTO(buffer_free) struct buffer archive = {0};
    TRY(zip_pack(name, bare, &archive));
    return output_write_file(path, buffer_bytes(&archive));
}

npgo_error *npgo_profile_save(const npgo_profile *profile, const char *path,
                              const struct npgo_save_options *options)
{
    AUTO(buffer_free) struct buffer bare = {0};
    TRY(error_within(mibc_write(profile, &bare), "%s", path));
    if (options && options->compressed)
        return save_zipped(buffer_bytes(&bare), path);
    return output_write_file(path, buffer_bytes(&bare));
}
