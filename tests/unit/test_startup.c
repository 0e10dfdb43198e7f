/* What measuring concludes from made-up runs. */
#include "unit.h"

#include "workflow/startup/printed.h"
#include "workflow/startup/samples.h"

/* About `typical`, within a tenth, and now and then far above it. */
static void draw(struct random *random, double typical, size_t count, samples *values)
{
    values->count = 0;
    while (values->count < count) {
        double noise = (double)random_below(random, 1000) / 10000;
        double stall = random_below(random, 20) ? 0 : (double)random_below(random, 300) / 100;
        vec_push(values, typical * (1 + noise + stall));
    }
}

START_TEST(noise_is_seldom_taken_for_a_difference)
{
    struct random random = {_i};
    AUTO_VEC samples before = {0}, after = {0};
    unsigned claims = 0, alarms = 0;
    for (int trial = 0; trial < 1000; trial++) {
        draw(&random, 1, _i, &before);
        draw(&random, 1, _i, &after);
        claims += samples_compare(&before, &after) != NPGO_NO_DIFFERENCE;
        alarms += spread_exceeds(samples_spread(&after), samples_spread(&before), 0.1);
    }
    ck_assert_uint_le(claims, 25);
    ck_assert_uint_le(alarms, 1);
}

START_TEST(a_real_difference_is_seen)
{
    struct random random = {_i};
    AUTO_VEC samples slow = {0}, fast = {0};
    draw(&random, 1.3, 21, &slow);
    draw(&random, 1, 21, &fast);
    ck_assert_int_eq(samples_compare(&slow, &fast), NPGO_FASTER);
    ck_assert_int_eq(samples_compare(&fast, &slow), NPGO_SLOWER);
    ck_assert(spread_exceeds(samples_spread(&slow), samples_spread(&fast), 0.1));
    slow.count = FEWEST_TELLING_SAMPLES - 1;
    ck_assert_int_eq(samples_compare(&slow, &fast), NPGO_NO_VERDICT);
}

/* Two runs of the original, and then two of the copy. */
static npgo_error *compare(const char *const texts[4])
{
    AUTO(printed_free) struct printed printed = {.folders = {"/srv/app", "/tmp/fast/one"}};
    for (int i = 0; i < 4; i++) {
        printed_add(&printed, i / 2, bytes_of(texts[i]));
        printed_end_run(&printed, i / 2);
    }
    return printed_check(&printed);
}

START_TEST(what_varies_between_runs_is_allowed_for)
{
    assert_ok(compare((const char *[]){"", "", "", ""}));
    assert_ok(compare((const char *[]){"took 41 ms", "took 43 ms", "took 3 ms", "took 3 ms"}));
    assert_ok(compare((const char *[]){"a\nb", "a\nb", "b\na", "a\nb"}));
    assert_ok(compare(
        (const char *[]){"/srv/app/x", "/srv/app/x", "/tmp/fast/one/x", "\\tmp\\fast\\one\\x"}));
}

START_TEST(other_work_is_noticed)
{
    assert_fails(compare((const char *[]){"[01] 500 pages", "[02] 500 pages", "[03] 0 pages",
                                          "[04] 0 pages"}),
                 "lacks the words '500', and has '0'");
    assert_fails(compare((const char *[]){"", "", "warning", "warning"}), "has 'warning'");
    assert_fails(compare((const char *[]){"ok ok", "ok ok", "ok", "ok"}), "lacks the words 'ok'");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, noise_is_seldom_taken_for_a_difference, FEWEST_TELLING_SAMPLES, 22);
    tcase_add_loop_test(tests, a_real_difference_is_seen, 0, 10);
    tcase_add_test(tests, what_varies_between_runs_is_allowed_for);
    tcase_add_test(tests, other_work_is_noticed);
}
