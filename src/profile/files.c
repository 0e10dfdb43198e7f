/* Profiles as files: telling the formats and containers apart, and saving. */
#include "base/output.h"
#include "base/text.h"
#include "base/zip.h"
#include "profile/mibc.h"
#include "profile/mono.h"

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
    if (bytes_start_with(file, AOTPROFILE_MAGIC, strlen(AOTPROFILE_MAGIC)))
        return error_within(aotprofile_read(file, profile), "%s", path);
    if (!file.size)
        return error_new("%s: the file is empty: no profile starts at offset 0. Record it again",
                         path);
    if (bytes_start_with(file, "Nettrace", 8) || bytes_start_with(file, "SQLite", 6))
        return error_new("%s: a trace, not a profile. Convert it with `netpgo create-mibc`", path);
    return error_new("%s: not a profile: neither a .mibc nor an .aotprofile starts at offset 0",
                     path);
}

npgo_error *profile_read(npgo_profile *profile, const char *path, const struct npgo_log *log)
{
    AUTO(file_contents_free) struct file_contents contents = {0};
    AUTO(buffer_free) struct buffer unzipped = {0};
    TRY(file_load(path, &contents));
    profile->was_zipped = zip_has_magic(contents.bytes);
    if (profile->was_zipped)
        TRY(error_within(unzip_profile(contents.bytes, &unzipped), "%s", path));
    TRY(read_bare(profile->was_zipped ? buffer_bytes(&unzipped) : contents.bytes, path, profile));
    if (!profile->entries.count)
        log_write(log, NPGO_LOG_WARNING, "%s: the profile holds no methods", path);
    return NULL;
}

npgo_error *profile_load(const char *path, struct type_system *types, const struct npgo_log *log,
                         npgo_profile **profile)
{
    AUTO_PTR(npgo_profile_free) npgo_profile *loaded = profile_new(types);
    TRY(profile_read(loaded, path, log));
    *profile = TAKE(loaded);
    return NULL;
}

npgo_error *npgo_profile_open(const char *path, const struct npgo_assemblies *assemblies,
                              const struct npgo_log *log, npgo_profile **profile)
{
    AUTO_PTR(npgo_profile_free) npgo_profile *loaded = NULL;
    TRY(profile_new_against(assemblies, log, &loaded));
    TRY(profile_read(loaded, path, log));
    *profile = TAKE(loaded);
    return NULL;
}

static npgo_error *save_zipped(struct bytes bare, const char *path)
{
    AUTO_FREE char *name = str_format("%s.dll", path_name(path));
    AUTO(buffer_free) struct buffer archive = {0};
    TRY(zip_pack(name, bare, &archive));
    return output_write_file(path, buffer_bytes(&archive));
}

/* Its text is that of `source`, which outlives `written`. */
static void report_written(const npgo_profile *source, const npgo_profile *written,
                           const struct npgo_save_options *options)
{
    if (!options->written)
        return;
    struct npgo_profile_statistics *totals = options->written;
    *totals = npgo_profile_statistics(written);
    if (written == source)
        return;
    totals->runtime = RUNTIME_MONO;
    totals->os = *totals->os ? profile_get(source, CONFIG_OS) : "";
    totals->architecture = *totals->architecture ? profile_get(source, CONFIG_ARCH) : "";
}

static npgo_error *save_aotprofile(const npgo_profile *profile, const char *path,
                                   const struct npgo_save_options *options)
{
    size_t unnameable;
    AUTO_PTR(npgo_profile_free)
    npgo_profile *restated = mono_profile_as_aotprofile(profile, &unnameable);
    if (unnameable)
        log_write(options->log, NPGO_LOG_WARNING,
                  "%s: an .aotprofile cannot name the types of %zu method%s, left out", path,
                  unnameable, text_plural(unnameable));
    AUTO(buffer_free) struct buffer file = {0};
    aotprofile_write(restated, &file);
    report_written(profile, restated, options);
    return output_write_file(path, buffer_bytes(&file));
}

static npgo_error *save_mibc(const npgo_profile *profile, const char *path,
                             const struct npgo_save_options *options)
{
    if (options->compressed && profile_is_for_mono(profile))
        log_write(options->log, NPGO_LOG_WARNING,
                  "%s: this profile is Mono's, but Mono cannot read the zip form", path);
    TRY(error_within(mono_check_described(profile, options->log), "%s", path));
    AUTO_PTR(npgo_profile_free)
    npgo_profile *restated = options->for_mono ? mono_profile_as_mibc(profile) : NULL;
    const npgo_profile *written = restated ? restated : profile;
    AUTO(buffer_free) struct buffer bare = {0};
    TRY(error_within(mibc_write(written, &bare), "%s", path));
    report_written(profile, written, options);
    for (size_t i = 0; options->written && i < written->entries.count; i++)
        options->written->methods -= method_is_described(written->entries.items[i].method);
    return options->compressed ? save_zipped(buffer_bytes(&bare), path)
                               : output_write_file(path, buffer_bytes(&bare));
}

npgo_error *npgo_profile_save(const npgo_profile *profile, const char *path,
                              const struct npgo_save_options *options)
{
    static const struct npgo_save_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    bool is_aotprofile = text_ends_with(path, ".aotprofile");
    if (options->compressed && (options->for_mono || is_aotprofile))
        return error_usage("%s: Mono cannot read a zipped profile. Leave out --compressed", path);
    return (is_aotprofile ? save_aotprofile : save_mibc)(profile, path, options);
}
