/* How libnetpgo reports. A call that can fail returns NULL or an error that the caller frees;
 * warnings and progress go to a log that the caller supplies. The library itself never prints. */
#ifndef NETPGO_ERROR_H
#define NETPGO_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_error npgo_error;

enum npgo_error_kind {
    NPGO_ERROR_FAILED = 1, /* the job could not be done */
    NPGO_ERROR_USAGE = 2,  /* the call was wrong, whatever the files hold */
};

/* One or two lines of UTF-8 that name the file, the place, the cause and the next step. */
const char *npgo_error_message(const npgo_error *error);
enum npgo_error_kind npgo_error_kind(const npgo_error *error);
void npgo_error_free(npgo_error *error);

enum npgo_log_level {
    NPGO_LOG_WARNING,
    NPGO_LOG_INFO,
    NPGO_LOG_DETAIL,
    NPGO_LOG_DEBUG,
};

/* Receives the messages up to `level`. A zeroed log, or a NULL pointer to one, is silent. */
struct npgo_log {
    void (*write)(void *context, enum npgo_log_level level, const char *message);
    void *context;
    enum npgo_log_level level;
};

const char *npgo_version(void);

#ifdef __cplusplus
}
#endif
#endif
