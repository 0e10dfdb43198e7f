#include "trace/payload_fit.h"

#include "trace/payload.h"

/* A run of zero bytes can be shared out among small fields in very many ways. */
enum { MOST_STEPS = 4096 };

/* What a misplaced read tends to produce, and a program seldom writes. */
enum oddity {
    ODD_TEXT = 1,   /* code units from U+0800 up, as the bytes of a number would give */
    ODD_NUMBER = 2, /* neither 0 nor -1, but starts as another field's padding would */
};

struct reading {
    uint64_t resized, absent;
    unsigned oddities;
};

/* The readings found so far that account for the payload equally well. */
struct candidates {
    unsigned count;
    struct reading first;
    uint32_t agreed_fields;
    unsigned shared_oddities; /* of all but the first */
};

struct search {
    const struct event *event;
    const struct payload_field *fields;
    uint32_t field_count;
    bool has_narrow_bools, may_lack_fields;
    unsigned steps_left;
    struct candidates found;
};

enum field_kind payload_other_kind(enum field_kind kind)
{
    if (kind == FIELD_BOOLEAN32)
        return FIELD_BOOLEAN8;
    if (kind == FIELD_I8 || kind == FIELD_I16)
        return FIELD_I32;
    return kind == FIELD_U8 || kind == FIELD_U16 ? FIELD_U32 : 0;
}

static uint32_t first_of(uint64_t fields, uint32_t limit)
{
    return fields ? MIN_OF((uint32_t)__builtin_ctzll(fields), limit) : limit;
}

static void add_candidate(struct candidates *found, struct reading reading, uint32_t fields)
{
    if (found->count++)
        found->shared_oddities &= reading.oddities;
    else
        *found = (struct candidates){1, reading, fields, ODD_TEXT | ODD_NUMBER};
    uint64_t disputed = reading.absent | (reading.resized ^ found->first.resized);
    found->agreed_fields = first_of(disputed, MIN_OF(fields, found->agreed_fields));
}

/* False for U+FFFF, which is no character but is the padding of a negative number. */
static bool check_text(struct bytes utf16, struct reading *reading)
{
    for (struct cursor units = cursor_over(utf16, 0); cursor_left(&units);) {
        uint16_t unit = cursor_u16(&units);
        if (unit == UINT16_MAX)
            return false;
        reading->oddities |= unit >= 0x800 ? ODD_TEXT : 0;
    }
    return true;
}

static bool starts_like_padding(struct bytes number)
{
    return (bytes_start_with(number, "\0\0", 2) || bytes_start_with(number, "\xFF\xFF", 2)) &&
           memcmp(number.data, number.data + 1, number.size - 1) != 0;
}

/* False if no value of the declared kind is written so. */
static bool check_scalar(enum field_kind declared, struct bytes bytes, struct reading *reading)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes.data, MIN_OF(bytes.size, sizeof bits));
    if (declared == FIELD_BOOLEAN32)
        return bits <= 1;
    if (declared != FIELD_F32 && declared != FIELD_F64 && starts_like_padding(bytes))
        reading->oddities |= ODD_NUMBER;
    size_t size = payload_scalar_size(declared);
    if (bytes.size <= size)
        return true;
    bool is_signed = payload_other_kind(declared) == FIELD_I32;
    uint32_t range = 1U << 8 * size;
    return (uint32_t)bits + (is_signed ? range / 2 : 0) < range;
}

static bool pass_field(const struct search *search, const struct payload_field *field,
                       enum field_kind written, struct cursor *cursor, struct reading *reading)
{
    if (!search->event->type->has_doubtful_sizes)
        return payload_skip_field(search->event, field, cursor);
    bool is_possible =
        written == FIELD_UTF16_STRING
            ? check_text(cursor_utf16(cursor), reading)
            : check_scalar(field->kind, cursor_bytes(cursor, payload_scalar_size(written)),
                           reading);
    return is_possible && cursor_ok(cursor);
}

static void search_from(struct search *search, uint32_t index, struct cursor cursor,
                        struct reading reading);

static void try_field(struct search *search, uint32_t index, bool is_resized, struct cursor cursor,
                      struct reading reading)
{
    const struct payload_field *field = &search->fields[index];
    reading.resized |= (uint64_t)is_resized << index;
    if (pass_field(search, field, is_resized ? payload_other_kind(field->kind) : field->kind,
                   &cursor, &reading))
        search_from(search, index + 1, cursor, reading);
}

static void search_from(struct search *search, uint32_t index, struct cursor cursor,
                        struct reading reading)
{
    if (!search->steps_left || !--search->steps_left)
        return;
    bool is_whole = index == search->field_count, is_used_up = !cursor_left(&cursor);
    /* Bytes after the last field are a byte array, which old runtimes leave out of the list. */
    if (search->may_lack_fields ? is_used_up || (is_whole && !reading.absent)
                                : is_used_up && is_whole) {
        add_candidate(&search->found, reading, index);
        return;
    }
    if (is_whole)
        return;
    enum field_kind kind = search->fields[index].kind;
    try_field(search, index, kind == FIELD_BOOLEAN32 && search->has_narrow_bools, cursor, reading);
    if (search->event->type->has_doubtful_sizes && !search->has_narrow_bools &&
        kind != FIELD_BOOLEAN32 && payload_other_kind(kind))
        try_field(search, index, true, cursor, reading);
    reading.absent |= (uint64_t)1 << index;
    if (search->may_lack_fields && kind == FIELD_UTF16_STRING)
        search_from(search, index + 1, cursor, reading);
}

static bool has_bool(const struct search *search)
{
    for (uint32_t i = 0; i < search->field_count; i++)
        if (search->fields[i].kind == FIELD_BOOLEAN32)
            return true;
    return false;
}

/* The declared reading comes first. False if there were too many ways to try. */
static bool search_all(struct search *search)
{
    search->steps_left = MOST_STEPS;
    search->has_narrow_bools = false;
    search_from(search, 0, event_payload(search->event), (struct reading){0});
    search->has_narrow_bools = true;
    if (search->event->type->has_doubtful_sizes && has_bool(search))
        search_from(search, 0, event_payload(search->event), (struct reading){0});
    return search->steps_left > 0;
}

/* The declared layout wins a tie only if every other reading is less plausible. No other tie is
 * broken. */
static bool declared_reading_stands(const struct candidates *found)
{
    unsigned own = found->first.oddities, others = found->shared_oddities;
    return !found->first.resized && own != others && !(own & ~others);
}

struct payload_fit payload_fit(const struct event *event)
{
    const struct event_type *type = event->type;
    struct payload_fit declared = {type->payload.count}, none = {0};
    size_t used;
    bool fits = payload_fits_as_declared(event, &used), is_exact = used == event->payload.size;
    if ((fits && is_exact && !type->has_doubtful_sizes) || type->built_in_layout ||
        type->payload.count > MOST_DOUBTFUL_FIELDS)
        return fits ? declared : none;

    struct search search = {event, type->payload.inner, type->payload.count};
    const struct candidates *found = &search.found;
    if (!search_all(&search) || (!found->count && fits && is_exact))
        return fits && is_exact ? declared : none;
    if (found->count && declared_reading_stands(found))
        return declared;
    search.may_lack_fields = true;
    if (!found->count && !search_all(&search))
        return none;
    return (struct payload_fit){found->agreed_fields, found->first.resized};
}
