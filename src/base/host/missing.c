#include "base/memory.h"

#ifdef _WIN32
#include <windows.h>

enum { TICKS_PER_SECOND = 10000000, YEAR_ZERO = 1900 };
static const int64_t SECONDS_FROM_1601_TO_1970 = 11644473600;

char *strsep(char **rest, const char *separators)
{
    char *start = *rest, *end = start ? strpbrk(start, separators) : NULL;
    if (end)
        *end++ = 0;
    *rest = end;
    return start;
}

char *strndup(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    return memcpy(mem_new(size + 1, 1), text, size);
}

char *strcasestr(const char *text, const char *part)
{
    for (size_t size = strlen(part); _strnicmp(text, part, size) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size)
{
    if (!part_size || part_size > size)
        return part_size ? NULL : (void *)bytes;
    const char *end = (const char *)bytes + (size - part_size) + 1;
    for (const char *at = bytes; (at = memchr(at, *(const char *)part, (size_t)(end - at))); at++)
        if (memcmp(at, part, part_size) == 0)
            return (void *)at;
    return NULL;
}

/* Not the C library's gmtime_s, which knows only the years from 1970 to 3000. */
struct tm *gmtime_r(const time_t *seconds, struct tm *date)
{
    uint64_t ticks = (uint64_t)add_wrapping(*seconds, SECONDS_FROM_1601_TO_1970) * TICKS_PER_SECOND;
    SYSTEMTIME time = {.wYear = 1601, .wMonth = 1, .wDay = 1};
    FileTimeToSystemTime(&(FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)}, &time);
    *date = (struct tm){time.wSecond,    time.wMinute,           time.wHour,     time.wDay,
                        time.wMonth - 1, time.wYear - YEAR_ZERO, time.wDayOfWeek};
    return date;
}

struct tm *localtime_r(const time_t *seconds, struct tm *date)
{
    return localtime_s(date, seconds) == 0 ? date : NULL;
}

time_t timegm(struct tm *date)
{
    return _mkgmtime(date);
}
#endif
