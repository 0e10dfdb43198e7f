#include "unit.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/json.h"
#include "trace/layouts.h"
#include "trace/nettrace.h"
#include "trace/order.h"
#include "trace/payload_json.h"

/* What a reader made of some bytes. */
struct reading {
    uint64_t delivered, digest, lost;
    int64_t latest;
    bool in_order, truncated, damaged, refused;
};

static bool wants_all(void *context, const struct event_type *type)
{
    (void)context, (void)type;
    return true;
}

static npgo_error *record_event(void *context, const struct event *event)
{
    struct reading *reading = context;
    reading->in_order &= !reading->delivered++ || event->time >= reading->latest;
    reading->latest = event->time;
    reading->digest = reading->digest * 31 + hash_bytes(event->payload.data, event->payload.size) +
                      (event->stack ? event->stack->addresses[event->stack->depth - 1] : 0);
    if (reading->delivered % 16 == 0) {
        AUTO(buffer_free) struct buffer text = {0};
        payload_append_json(&text, event);
        AUTO_PTR(cJSON_Delete) cJSON *parsed = cJSON_Parse(buffer_string(&text));
        ck_assert_ptr_nonnull(parsed);
    }
    return NULL;
}

/* Feeds pieces of random sizes up to `largest_piece`. */
static struct reading read_in_pieces(struct bytes trace, struct random *random,
                                     size_t largest_piece)
{
    struct reading reading = {.in_order = true};
    AUTO(event_stream_free) struct event_stream stream = {.may_use_thread = random != NULL};
    event_stream_add_sink(
        &stream, (struct event_sink){&reading, wants_all, record_event, .frames_wanted = SIZE_MAX});
    AUTO_PTR(nettrace_free) struct nettrace *reader = nettrace_new(&stream);
    AUTO_PTR(npgo_error_free) npgo_error *error = NULL;
    for (struct cursor rest = cursor_over(trace, 0); cursor_left(&rest) && !error;) {
        size_t size = random ? 1 + random_below(random, largest_piece) : largest_piece;
        error = nettrace_feed(reader, cursor_bytes(&rest, MIN_OF(size, cursor_left(&rest))));
    }
    if (!error)
        error = nettrace_finish(reader);
    ck_assert(error || reading.delivered == event_stream_count(&stream));
    reading.lost = stream.lost_events;
    reading.truncated = stream.truncated;
    reading.damaged = stream.damage != NULL;
    reading.refused = error != NULL;
    return reading;
}

static struct reading read_whole(struct bytes trace)
{
    return read_in_pieces(trace, NULL, SIZE_MAX);
}

static struct file_contents fixture(void)
{
    struct file_contents file;
    assert_ok(file_load(FIXTURES "/generics.nettrace", &file));
    return file;
}

START_TEST(pieces_of_any_size_give_the_same_events_in_time_order)
{
    AUTO(file_contents_free) struct file_contents file = fixture();
    struct reading whole = read_whole(file.bytes);
    struct reading pieces = read_in_pieces(file.bytes, &(struct random){_i}, (size_t)1 << (2 * _i));
    ck_assert(whole.in_order && whole.delivered > 1000 && !whole.damaged && !whole.lost);
    ck_assert_uint_eq(pieces.digest, whole.digest);
    ck_assert(!pieces.damaged);
}

START_TEST(a_longer_cut_never_gives_fewer_events)
{
    AUTO(file_contents_free) struct file_contents file = fixture();
    struct random random = {_i};
    /* The first cuts fall in the header and the first blocks, the rest anywhere. */
    size_t cut = random_below(&random, _i < 10 ? 400 : file.bytes.size - 2000);
    struct reading shorter = read_whole((struct bytes){file.bytes.data, cut});
    struct reading longer = read_whole((struct bytes){file.bytes.data, cut + 2000});
    ck_assert(shorter.refused ? cut < 102 : shorter.truncated);
    ck_assert(longer.truncated && longer.in_order && !longer.lost);
    ck_assert_uint_le(shorter.delivered, longer.delivered);
}

START_TEST(the_last_byte_costs_no_event)
{
    AUTO(file_contents_free) struct file_contents file = fixture();
    struct reading cut = read_whole((struct bytes){file.bytes.data, file.bytes.size - 1});
    ck_assert(cut.truncated);
    ck_assert_uint_eq(cut.digest, read_whole(file.bytes).digest);
}

START_TEST(a_hole_costs_only_the_blocks_that_it_touches)
{
    AUTO(file_contents_free) struct file_contents file = fixture();
    AUTO(buffer_free) struct buffer copy = {0};
    buffer_append(&copy, file.bytes.data, file.bytes.size);
    uint8_t *block = memmem(copy.data + copy.size / 4, copy.size / 2, "EventBlock", 10);
    memset(block - 100, _i ? 0xFF : 0, 4096);
    struct reading damaged = read_whole(buffer_bytes(&copy));
    ck_assert(damaged.damaged && !damaged.truncated && damaged.lost);
    ck_assert_uint_gt(damaged.delivered, read_whole(file.bytes).delivered / 2);
}

START_TEST(changed_bytes_never_crash_the_reader)
{
    AUTO(file_contents_free) struct file_contents file = fixture();
    AUTO(buffer_free) struct buffer copy = {0};
    buffer_append(&copy, file.bytes.data, 20000);
    struct random random = {_i};
    for (int i = 0; i < 20; i++)
        copy.data[random_below(&random, i % 2 ? 3000 : copy.size)] = (uint8_t)random_next(&random);
    struct reading reading = read_in_pieces(buffer_bytes(&copy), &random, 5000);
    ck_assert(reading.refused || reading.damaged);
}

START_TEST(the_queue_sorts_stably)
{
    AUTO(note_queue_free) struct note_queue queue = {0};
    AUTO(run_list_free) run_list runs = {0};
    struct random random = {_i};
    for (uint32_t serial = 0; serial < 3000; serial++) {
        uint32_t tail = serial % 20;
        struct note note = {(int64_t)random_below(&random, 50), sizeof note + tail, serial};
        struct buffer *out = run_list_room(&runs, &queue.emptied, note.time);
        if (serial % 3 == 0) /* a sink may find nothing to note */
            continue;
        buffer_append(out, &note, sizeof note);
        buffer_zeros(out, align_up(tail, _Alignof(struct note)));
    }
    note_queue_take(&queue, &runs);
    struct note last = {.time = -1};
    size_t count = 0;
    for (int64_t limit = 10; limit <= 50; limit += 10)
        for (const struct note *note; (note = note_queue_pop(&queue, limit)); count++) {
            ck_assert(note->time <= limit && note->size == sizeof *note + note->process % 20);
            ck_assert(note->time > last.time ||
                      (note->time == last.time && note->process > last.process));
            last = *note;
        }
    ck_assert_uint_eq(count, 2000);
}

START_TEST(every_built_in_layout_parses)
{
    static const char *const NAMES[] = {
#define EVENT(provider, id, name, role, layout) #name,
#include "formats/runtime_events.def"
    };
    AUTO(arena_free) struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        struct event_type type = {0};
        ck_assert(layouts_identify(NAMES[i], &type));
        layouts_complete(&type, sizeof(uint64_t), &arena);
        ck_assert_msg(type.known == i + 1 && type.built_in_layout, "%s", NAMES[i]);
    }
}

START_TEST(providers_are_read_as_dotnet_trace_reads_them)
{
    AUTO(providers_free) provider_list list = {0};
    assert_ok(providers_parse("A:0x18:Verbose, b ,a:F00:2,C:::Filter=\"x,y:z\";N=1,", &list));
    ck_assert_uint_eq(list.count, 3);
    ck_assert(list.items[0].keywords == 0xF18 && list.items[0].level == LEVEL_VERBOSE);
    ck_assert(!list.items[1].level_given && list.items[1].level == LEVEL_INFORMATIONAL);
    ck_assert_str_eq(list.items[2].arguments, "Filter=\"x,y:z\";N=1");
    assert_fails(providers_parse("A:0xZ", &list), "provider 'A:0xZ': '0xZ' is not a keyword mask");
    assert_fails(providers_parse("A:1:loud", &list), "'loud' is not a level");
    assert_fails(providers_parse(":1", &list), "has no name");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pieces_of_any_size_give_the_same_events_in_time_order, 0, 10);
    tcase_add_loop_test(tests, a_longer_cut_never_gives_fewer_events, 0, 40);
    tcase_add_test(tests, the_last_byte_costs_no_event);
    tcase_add_loop_test(tests, a_hole_costs_only_the_blocks_that_it_touches, 0, 2);
    tcase_add_loop_test(tests, changed_bytes_never_crash_the_reader, 0, 100);
    tcase_add_loop_test(tests, the_queue_sorts_stably, 0, 5);
    tcase_add_test(tests, every_built_in_layout_parses);
    tcase_add_test(tests, providers_are_read_as_dotnet_trace_reads_them);
}
