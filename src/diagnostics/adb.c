#include "diagnostics/adb.h"

#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"
#include "diagnostics/child.h"

#include <stdio.h>
#include <unistd.h>

enum { CHECK_SECONDS = 2, PATIENCE_SECONDS = 20 };

/* Making sure of the mapping takes up to three runs of adb, which go on while routes are served. */
enum step { IDLE, IDENTIFYING, LISTING, ADDING, REMOVING };

struct adb_mapping {
    struct reactor *reactor;
    struct adb_plan plan;
    char *program;
    char *serial; /* of the device, so that a second one that is plugged in later changes nothing */
    char listening_end[16], far_end[16]; /* "tcp:9000" */
    bool ours, lost;

    enum step step;
    struct child *run;
    int output;
    uint64_t due; /* when the running adb times out; if none runs, when to check next */
    npgo_error *failure;
};

static char *find_program(void)
{
    static const char *const PLACES[][2] = {
        {"ANDROID_HOME", ""},
        {"ANDROID_SDK_ROOT", ""},
        {"HOME", "/Android/Sdk"},
        {"HOME", "/Library/Android/sdk"},
        {"HOME", "/Library/Developer/Xamarin/android-sdk-macosx"},
        {"LOCALAPPDATA", "/Android/Sdk"},
        {"ProgramFiles(x86)", "/Android/android-sdk"}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        const char *root = getenv(PLACES[i][0]);
        AUTO_FREE char *path =
            root ? str_format("%s%s/platform-tools/adb%s", root, PLACES[i][1], HOST.program_suffix)
                 : NULL;
        if (path && file_is_regular(path))
            return TAKE(path);
    }
    return str_copy("adb");
}

static const char *verb(const struct adb_mapping *mapping)
{
    return mapping->plan.reverse ? "reverse" : "forward";
}

static void finish(struct adb_mapping *mapping, npgo_error *failure)
{
    npgo_error_free(mapping->failure);
    mapping->failure = failure;
    mapping->step = IDLE;
    mapping->due = reactor_now(mapping->reactor) + SECONDS(CHECK_SECONDS);
}

typedef VEC(const char *) words;

static words command_for(const struct adb_mapping *mapping, enum step step)
{
    static const char *const OPTIONS[] = {
        [LISTING] = "--list", [ADDING] = "--no-rebind", [REMOVING] = "--remove"};
    const char *device = mapping->plan.device_id ? mapping->plan.device_id : mapping->serial;
    words command = {0};
    vec_push(&command, mapping->program);
    if (device) {
        vec_push(&command, "-s");
        vec_push(&command, device);
    }
    vec_push(&command, step == IDENTIFYING ? "get-serialno" : verb(mapping));
    if (step != IDENTIFYING)
        vec_push(&command, OPTIONS[step]);
    log_write(mapping->reactor->log, NPGO_LOG_DEBUG, "Running %s %s", mapping->program,
              *vec_last(&command));
    if (step == ADDING || step == REMOVING)
        vec_push(&command, mapping->listening_end);
    if (step == ADDING)
        vec_push(&command, mapping->far_end);
    vec_push(&command, NULL);
    return command;
}

static void start_step(struct adb_mapping *mapping, enum step step)
{
    if (step == IDENTIFYING)
        free(TAKE(mapping->serial));
    AUTO_VEC words command = command_for(mapping, step);
    /* A file, because the server that adb may leave running would hold a pipe open. */
    file_close(&mapping->output);
    mapping->output = file_create_nameless(file_temporary_folder());
    mapping->step = step;
    mapping->due = reactor_now(mapping->reactor) + SECONDS(PATIENCE_SECONDS);
    struct child_plan plan = {command.items, .io = CHILD_CAPTURED, .capture = mapping->output};
    AUTO_PTR(npgo_error_free)
    npgo_error *error = child_start(mapping->reactor, &plan, &mapping->run);
    if (error)
        finish(mapping, error_new("%s. Set ANDROID_HOME to the Android SDK, or put adb on the PATH",
                                  npgo_error_message(error)));
}

/* Each line is "DEVICE LISTENING_END FAR_END". Forwards are listed for every device, whichever was
 * asked for; reverse mappings by the device itself, under the name of its transport. */
static bool is_listed(const struct adb_mapping *mapping, char *listing)
{
    AUTO_FREE char *ends = str_format(" %s %s", mapping->listening_end, mapping->far_end);
    AUTO_FREE char *whole = str_format("%s%s", mapping->serial, ends);
    for (char *line; (line = strsep(&listing, "\r\n"));)
        if (mapping->plan.reverse ? text_ends_with(line, ends) : strcmp(line, whole) == 0)
            return true;
    return false;
}

/* adb may first print that it is starting its server. */
static char *last_line(char *said)
{
    said = text_trim(said);
    char *line_end = strrchr(said, '\n');
    return line_end ? line_end + 1 : said;
}

static npgo_error *run_error(const struct adb_mapping *mapping, const char *said)
{
    const char *advice = strstr(said, "rebind")
                             ? "Another router may be using that port, perhaps for another device; "
                               "stop it or choose another"
                             : "See that 'adb devices' lists the device; --device picks one";
    return error_new("adb %s %s %s failed: %s. %s", verb(mapping), mapping->listening_end,
                     mapping->far_end, *said ? said : "it gave no answer", advice);
}

static void end_step(struct adb_mapping *mapping)
{
    bool succeeded = mapping->run->status == 0;
    child_close(&mapping->run);
    AUTO(buffer_free) struct buffer output = {0};
    lseek(mapping->output, 0, SEEK_SET);
    npgo_error_free(file_read_rest(mapping->output, &output));
    file_close(&mapping->output);
    AUTO_FREE char *said = buffer_take_string(&output);
    if (!succeeded) {
        finish(mapping, run_error(mapping, text_trim(said)));
    } else if (mapping->step == IDENTIFYING) {
        mapping->serial = str_copy(last_line(said));
        start_step(mapping, LISTING);
    } else if (mapping->step == LISTING && !is_listed(mapping, said)) {
        mapping->ours = false;
        start_step(mapping, ADDING);
    } else {
        mapping->ours |= mapping->step == ADDING;
        finish(mapping, NULL);
    }
}

static void advance(struct adb_mapping *mapping)
{
    if (mapping->run->exited)
        end_step(mapping);
    else if (reactor_now(mapping->reactor) >= mapping->due)
        child_kill(mapping->run);
}

static void wait_until_idle(struct adb_mapping *mapping)
{
    while (mapping->step != IDLE) {
        reactor_turn(mapping->reactor);
        advance(mapping);
    }
}

npgo_error *adb_map(struct reactor *reactor, const struct adb_plan *plan,
                    struct adb_mapping **mapping)
{
    AUTO(adb_unmap) struct adb_mapping *made = NEW(struct adb_mapping);
    *made = (struct adb_mapping){reactor, *plan, find_program(), .output = -1};
    snprintf(made->listening_end, sizeof made->listening_end, "tcp:%u",
             plan->reverse ? plan->device_port : plan->local_port);
    snprintf(made->far_end, sizeof made->far_end, "tcp:%u",
             plan->reverse ? plan->local_port : plan->device_port);
    start_step(made, IDENTIFYING);
    wait_until_idle(made);
    if (made->failure)
        return TAKE(made->failure);
    *mapping = TAKE(made);
    return NULL;
}

void adb_update(struct adb_mapping *mapping)
{
    if (mapping->step != IDLE)
        advance(mapping);
    else if (reactor_now(mapping->reactor) >= mapping->due) /* it may come back as another device */
        start_step(mapping, mapping->lost ? IDENTIFYING : LISTING);
    if (mapping->failure && !mapping->lost)
        log_write(mapping->reactor->log, NPGO_LOG_WARNING, "%s",
                  npgo_error_message(mapping->failure));
    if (!mapping->failure && mapping->lost)
        log_write(mapping->reactor->log, NPGO_LOG_INFO, "The device is back.");
    mapping->lost = mapping->failure != NULL;
}

void adb_unmap(struct adb_mapping **mapping)
{
    struct adb_mapping *made = TAKE(*mapping);
    if (!made)
        return;
    wait_until_idle(made);
    if (made->ours && made->serial) {
        start_step(made, REMOVING);
        wait_until_idle(made);
        if (made->failure && !made->lost)
            log_write(made->reactor->log, NPGO_LOG_WARNING,
                      "the port mapping may remain. Undo it with: adb %s --remove %s", verb(made),
                      made->listening_end);
    }
    file_close(&made->output);
    npgo_error_free(made->failure);
    free(made->serial);
    free(made->program);
    free(made);
}
