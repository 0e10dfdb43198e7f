#include "base/buffer.h"

#include "base/vec.h"

#include <stdio.h>

void buffer_grow(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->size + more + 1; /* there is always room for a closing NUL */
    buffer->data = vec_grow(buffer->data, &buffer->capacity, MAX_OF(needed, 64), 1);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_zeros(struct buffer *buffer, size_t count)
{
    memset(buffer_extend(buffer, count), 0, count);
}

void buffer_align(struct buffer *buffer, size_t power_of_two)
{
    buffer_zeros(buffer, align_up(buffer->size, power_of_two) - buffer->size);
}

void buffer_varint(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_u8(buffer, (uint8_t)(value | 0x80));
    buffer_u8(buffer, (uint8_t)value);
}

void buffer_take_back(struct buffer *buffer)
{
    if (buffer->size)
        memset(buffer->data, 0, buffer->size);
    buffer->size = 0;
}

void buffer_drop_front(struct buffer *buffer, size_t count)
{
    buffer->size -= count;
    if (count)
        memmove(buffer->data, buffer->data + count, buffer->size);
}

void buffer_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

/* Writes backwards from `end`, two digits to a division, and returns where the digits start. */
static char *spell_digits(char *end, uint64_t number)
{
    for (; number >= 100; number /= 100) {
        unsigned pair = number % 100;
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + number % 10);
    if (number >= 10)
        *--end = (char)('0' + number / 10);
    return end;
}

void buffer_unsigned(struct buffer *buffer, uint64_t value)
{
    char text[sizeof "18446744073709551615"], *end = text + sizeof text;
    const char *start = spell_digits(end, value);
    buffer_append(buffer, start, (size_t)(end - start));
}

void buffer_decimal(struct buffer *buffer, int64_t value, unsigned decimals)
{
    char text[sizeof "9223372036854775808"], *end = text + sizeof text, *point = end - decimals;
    memset(text, '0', sizeof text);
    char *start = spell_digits(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    start = MIN_OF(start, point - 1);
    while (end > point && end[-1] == '0')
        end--;
    buffer_append(buffer, "-", value < 0);
    buffer_append(buffer, start, (size_t)(point - start));
    buffer_append(buffer, ".", end > point);
    buffer_append(buffer, point, (size_t)(end - point));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    char *end = (char *)buffer_extend(buffer, 0);
    size_t room = buffer->capacity - buffer->size;
    size_t size = (size_t)vsnprintf(end, room, format, arguments);
    end = (char *)buffer_extend(buffer, size);
    if (size >= room)
        vsnprintf(end, size + 1, format, again);
    va_end(again);
    va_end(arguments);
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_extend(buffer, 0) = 0;
    return (const char *)buffer->data;
}

char *buffer_take_string(struct buffer *buffer)
{
    char *text = (char *)buffer_string(buffer);
    *buffer = (struct buffer){0};
    return text;
}
