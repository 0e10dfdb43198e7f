/* The calls on text and time that Linux and macOS have and Windows lacks, so that all code may use
 * them. base/memory.h includes this. */
#pragma once

#ifdef _WIN32
#include <stddef.h>
#include <time.h>

/* Under names of our own, since another library in the program may bring the same. */
#define strsep host_strsep
#define strndup host_strndup
#define strcasestr host_strcasestr
#define memmem host_memmem
#define gmtime_r host_gmtime_r
#define localtime_r host_localtime_r
#define timegm host_timegm

char *strsep(char **rest, const char *separators);
char *strndup(const char *text, size_t most);
char *strcasestr(const char *text, const char *part);
void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
struct tm *gmtime_r(const time_t *seconds, struct tm *date);
struct tm *localtime_r(const time_t *seconds, struct tm *date);
time_t timegm(struct tm *date);

#define fread_unlocked _fread_nolock

#define SIGQUIT 21 /* SIGBREAK, which Ctrl-Break raises */

/* libuv's values, where the C library has none. */
#define O_NONBLOCK 0
#define S_ISLNK(mode) (((mode)&0xF000) == 0xA000)
#endif

#ifdef __APPLE__
#define fread_unlocked fread
#endif
