#include "unit.h"

#include "base/cursor.h"
#include "base/drain.h"
#include "base/hash.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/zip.h"

START_TEST(a_cursor_fails_for_good_and_names_the_place)
{
    struct cursor cursor = cursor_over((struct bytes){(const uint8_t *)"\1\2\3\4\5", 5}, 100);
    ck_assert_uint_eq(cursor_u16(&cursor), 0x0201);
    ck_assert_uint_eq(cursor_u32(&cursor), 0);
    ck_assert_uint_eq(cursor_u8(&cursor), 0);
    ck_assert(!cursor_ok(&cursor));
    assert_fails(cursor_error(&cursor, "the header"), "the header is malformed at offset 102");
}

START_TEST(varints_round_trip)
{
    struct random random = {_i};
    uint64_t value = random_next(&random);
    value >>= random_below(&random, 64);
    AUTO(buffer_free) struct buffer encoded = {0};
    buffer_varint(&encoded, value);
    struct cursor cursor = cursor_over(buffer_bytes(&encoded), 0);
    ck_assert_uint_eq(cursor_varint(&cursor), value);
    ck_assert(cursor_ok(&cursor) && !cursor_left(&cursor));
}

START_TEST(text_round_trips_through_utf16)
{
    static const char *const PIECES[] = {"a", "List`1", "é", "Ā", "語", "😀"};
    struct random random = {_i};
    AUTO(buffer_free) struct buffer text = {0}, wide = {0}, narrow = {0};
    for (uint64_t count = random_below(&random, 12); count; count--)
        buffer_text(&text, PIECES[random_below(&random, _i % 2 ? 2 : COUNT_OF(PIECES))]);
    text_to_utf16(&wide, buffer_string(&text));
    buffer_u16(&wide, 0);
    buffer_u64(&wide, random_next(&random));
    struct cursor cursor = cursor_over(buffer_bytes(&wide), 0);
    text_from_utf16(&narrow, cursor_utf16(&cursor));
    ck_assert_str_eq(buffer_string(&narrow), buffer_string(&text));
    ck_assert_uint_eq(cursor_left(&cursor), sizeof(uint64_t));
}

START_TEST(hostile_text_stays_text)
{
    AUTO(buffer_free) struct buffer text = {0};
    text_from_utf16(&text, (struct bytes){(const uint8_t *)"\x00\xD8x\0", 4});
    text_printable(&text, "\x1B[2J\xC2\x9B");
    ck_assert_str_eq(buffer_string(&text), "\uFFFDx\\x1B[2J\\x9B");
}

START_TEST(an_interner_counts_in_order_of_first_sight)
{
    AUTO(interner_free) struct interner interner = {0};
    for (uint32_t round = 0; round < 2; round++)
        for (uint32_t i = 0; i < 1000; i++)
            ck_assert_uint_eq(interner_add(&interner, &i, sizeof i), i + 1);
    ck_assert_uint_eq(interner_find(&interner, "absent", 6), 0);
    ck_assert_str_eq(interner_string(&interner, interner_add_string(&interner, "text")), "text");
}

START_TEST(a_dense_map_agrees_with_a_plain_one)
{
    AUTO(dense_map_free) struct dense_map dense = {0};
    AUTO(map_free) struct map plain = {0};
    struct random random = {_i};
    for (uint64_t step = 1; step <= 3000; step++) {
        uint64_t key = random_below(&random, 700), value = random_below(&random, 3) ? step : 0;
        ck_assert_uint_eq(dense_map_get(&dense, key), map_get(&plain, key));
        dense_map_set(&dense, key, *map_slot(&plain, key) = value);
        if (step % 1000 == 0) {
            dense_map_clear(&dense);
            map_clear(&plain);
        }
    }
    dense_map_set(&dense, UINT64_MAX, 7);
    ck_assert_uint_eq(dense_map_get(&dense, UINT64_MAX), 7);
}

static npgo_error *fail_from_seventy(void *context, size_t index, unsigned worker)
{
    (void)context, (void)worker;
    return index >= 70 ? error_new("job %zu.", index) : NULL;
}

START_TEST(a_pool_reports_the_lowest_failure)
{
    assert_fails(pool_run((unsigned)_i, 100, fail_from_seventy, NULL), "job 70.");
}

START_TEST(a_drain_writes_all_in_order)
{
    enum { NUMBERS = 1 << 20 }; /* four buffers */
    FILE *file = tmpfile();
    struct drain drain = {file};
    for (uint32_t i = 0; i < NUMBERS; i++) {
        buffer_u32(&drain.out, i);
        drain_if_full(&drain);
    }
    drain_close(&drain);
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    uint32_t in_order = 0;
    for (uint32_t number; fread(&number, sizeof number, 1, file) && number == in_order;)
        in_order++;
    fclose(file);
    ck_assert_uint_eq(in_order, NUMBERS);
}

START_TEST(a_zip_round_trips_and_keeps_to_its_limit)
{
    AUTO(buffer_free) struct buffer contents = {0}, archive = {0}, unpacked = {0};
    buffer_zeros(&contents, 3 << 20);
    assert_ok(zip_pack("ä.dll", buffer_bytes(&contents), &archive));
    AUTO_PTR(zip_close) struct zip *zip = NULL;
    assert_ok(zip_open(buffer_bytes(&archive), &zip));
    struct zip_entry entry;
    assert_ok(zip_next(zip, &entry));
    ck_assert_str_eq(entry.name, "ä.dll");
    assert_ok(zip_read_rest(zip, contents.size, &unpacked));
    ck_assert_uint_eq(unpacked.size, contents.size);
    assert_ok(zip_next(zip, &entry));
    ck_assert_ptr_null(entry.name);
    assert_ok(zip_next(zip, &entry));
    assert_fails(zip_read_rest(zip, 1 << 20, &unpacked), "limit of 1 MiB");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_cursor_fails_for_good_and_names_the_place);
    tcase_add_loop_test(tests, varints_round_trip, 0, 20);
    tcase_add_loop_test(tests, text_round_trips_through_utf16, 0, 20);
    tcase_add_test(tests, hostile_text_stays_text);
    tcase_add_test(tests, an_interner_counts_in_order_of_first_sight);
    tcase_add_loop_test(tests, a_dense_map_agrees_with_a_plain_one, 0, 10);
    tcase_add_loop_test(tests, a_pool_reports_the_lowest_failure, 1, 5);
    tcase_add_test(tests, a_drain_writes_all_in_order);
    tcase_add_test(tests, a_zip_round_trips_and_keeps_to_its_limit);
}
