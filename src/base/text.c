#include "base/text.h"

#include "base/file.h"

#include <ctype.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

enum { UTF8_MOST_BYTES = 4 };

static void append_character(struct buffer *out, ucs4_t character)
{
    uint8_t encoded[UTF8_MOST_BYTES];
    buffer_append(out, encoded, (size_t)u8_uctomb(encoded, character, sizeof encoded));
}

/* Nearly every name is ASCII, which this loop narrows many units at a time. */
static bool append_if_ascii(struct buffer *out, const uint8_t *restrict utf16, size_t units)
{
    uint8_t *restrict narrow = buffer_extend(out, units);
    uint16_t all_bits = 0;
    for (size_t i = 0; i < units; i++) {
        uint16_t unit;
        memcpy(&unit, utf16 + 2 * i, sizeof unit);
        narrow[i] = (uint8_t)unit;
        all_bits |= unit;
    }
    if (all_bits >= 0x80)
        out->size -= units;
    return all_bits < 0x80;
}

void text_from_utf16(struct buffer *out, struct bytes utf16)
{
    size_t units = utf16.size / 2;
    if (append_if_ascii(out, utf16.data, units))
        return;
    AUTO_FREE uint16_t *aligned = memcpy(NEW_ARRAY(uint16_t, units), utf16.data, units * 2);
    for (size_t at = 0; at < units;) {
        ucs4_t character;
        at += (size_t)u16_mbtouc(&character, aligned + at, units - at);
        append_character(out, character);
    }
}

void text_to_utf16(struct buffer *out, const char *text)
{
    for (size_t left = strlen(text); left;) {
        ucs4_t character;
        size_t size = (size_t)u8_mbtouc(&character, (const uint8_t *)text, left);
        uint16_t units[2];
        buffer_append(out, units, sizeof *units * (size_t)u16_uctomb(units, character, 2));
        text += size;
        left -= size;
    }
}

/* Copies the printable ASCII that the text starts with, mostly all of it, and returns its size. */
static size_t append_plain_start(struct buffer *out, struct bytes text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] <= '~')
        size++;
    buffer_append(out, text.data, size);
    return size;
}

void text_from_utf8(struct buffer *out, struct bytes utf8)
{
    for (size_t at = append_plain_start(out, utf8); at < utf8.size;) {
        ucs4_t character;
        at += (size_t)u8_mbtouc(&character, utf8.data + at, utf8.size - at);
        append_character(out, character);
    }
}

void text_printable(struct buffer *out, const char *text)
{
    text_printable_bytes(out, bytes_of(text));
}

void text_printable_bytes(struct buffer *out, struct bytes utf8)
{
    for (size_t at = append_plain_start(out, utf8); at < utf8.size;) {
        ucs4_t character;
        at += (size_t)u8_mbtouc(&character, utf8.data + at, utf8.size - at);
        if (character < 0x20 || (character >= 0x7F && character < 0xA0))
            buffer_format(out, "\\x%02X", character);
        else if (uc_is_property_bidi_control(character) || character == 0x2028 ||
                 character == 0x2029) /* these two end a line */
            buffer_format(out, "\\u%04X", character);
        else
            append_character(out, character);
    }
}

size_t text_line_at(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

npgo_error *text_read_file(const char *path, char **text)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(file_load(path, &file));
    struct bytes saved = file.bytes;
    struct buffer out = {0};
    bool is_utf16 =
        bytes_start_with(saved, "\xFF\xFE", 2); /* what Windows PowerShell's ">" writes */
    const uint8_t *invalid = is_utf16 || !saved.size ? NULL : u8_check(saved.data, saved.size);
    if (invalid)
        return error_new("%s: line %zu is not UTF-8 text. Save it as UTF-8", path,
                         text_line_at((const char *)saved.data, (const char *)invalid));
    if (is_utf16)
        text_from_utf16(&out, (struct bytes){saved.data + 2, saved.size - 2});
    else if (bytes_start_with(saved, "\xEF\xBB\xBF", 3))
        buffer_append(&out, saved.data + 3, saved.size - 3);
    else
        buffer_append(&out, saved.data, saved.size);
    size_t size = out.size;
    AUTO_FREE char *decoded = buffer_take_string(&out);
    if (strlen(decoded) != size)
        return error_new("%s: not text: it holds NUL bytes. Save it as UTF-8", path);
    for (char *at = decoded; (at = strchr(at, '\r')); at++)
        *at = at[1] == '\n' ? '\r' : '\n'; /* or a line's comment would swallow the next lines */
    *text = TAKE(decoded);
    return NULL;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t size = strlen(text); size && isspace((unsigned char)text[size - 1]); size--)
        text[size - 1] = 0;
    return text;
}

bool text_ends_with(const char *text, const char *suffix_in_any_case)
{
    size_t size = strlen(text), suffix_size = strlen(suffix_in_any_case);
    return size >= suffix_size && strcasecmp(text + size - suffix_size, suffix_in_any_case) == 0;
}

int text_compare_versions(const char *a, const char *b)
{
    for (;; a++, b++) {
        size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
        if (a_digits && b_digits && a_digits != b_digits)
            return ORDER_OF(a_digits, b_digits);
        if (*a != *b || !*a)
            return ORDER_OF((unsigned char)*a, (unsigned char)*b);
    }
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
