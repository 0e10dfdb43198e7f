/* What stands in for calls that not every host has, judged by glibc's. */
#include "unit.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>

static char *random_text(struct random *random, const char *alphabet)
{
    char *text = mem_new(9, 1);
    for (size_t i = random_below(random, 9); i--;)
        text[i] = alphabet[random_below(random, strlen(alphabet))];
    return text;
}

START_TEST(wildcards_match_as_fnmatch_does)
{
    struct random random = {(uint64_t)_i};
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *pattern = random_text(&random, "aab./**?");
        AUTO_FREE char *path = random_text(&random, "aab./");
        /* glibc lets "*?" pass over a name's first character only to then call a dot the first. */
        bool expected = fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) == 0;
        if (!strstr(pattern, "*?") && path_matches(pattern, path) != expected)
            ck_abort_msg("'%s' against '%s'", pattern, path);
    }
    ck_assert(path_matches("Gr??e[1].*", "Größe[1].dll"));
}

START_TEST(a_path_has_its_folder)
{
    static const char *const CASES[][2] = {{"a", "."},       {"/", "/"},  {"/a", "/"},
                                           {"a/b/c", "a/b"}, {"a/", "a"}, {"C:\\a", "."}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_FREE char *folder = path_folder(CASES[i][0]);
        ck_assert_str_eq(folder, CASES[i][1]);
    }
}

START_TEST(versions_are_ordered_as_by_strverscmp)
{
    struct random random = {(uint64_t)_i};
    for (int round = 0; round < 20000; round++) {
        /* No zeros: it reads digits after a leading one as a fraction. */
        AUTO_FREE char *a = random_text(&random, "1129.-"), *b = random_text(&random, "1129.-");
        if (text_compare_versions(a, b) != ORDER_OF(strverscmp(a, b), 0))
            ck_abort_msg("'%s' against '%s'", a, b);
    }
    ck_assert_int_lt(text_compare_versions("10.0.9", "10.0.10"), 0);
}

static int compare_first_bytes(const void *a, const void *b)
{
    return ORDER_OF(*(const uint8_t *)a, *(const uint8_t *)b);
}

START_TEST(sorting_keeps_equal_items_in_order)
{
    struct random random = {(uint64_t)_i};
    size_t size = 3 + (size_t)_i % 10, count = random_below(&random, 3000);
    AUTO_FREE uint8_t *items = mem_new(count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(items + i * size, (uint8_t[]){random_below(&random, 9), i >> 8, i}, 3);
    AUTO_FREE uint8_t *expected = mem_new(count, size);
    uint8_t *next = expected;
    for (uint8_t key = 0; key < 9; key++)
        for (size_t i = 0; i < count; i++)
            if (items[i * size] == key)
                next = (uint8_t *)memcpy(next, items + i * size, size) + size;
    sort_items(items, count, size, compare_first_bytes);
    ck_assert_mem_eq(items, expected, count * size);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, wildcards_match_as_fnmatch_does, 0, 5);
    tcase_add_test(tests, a_path_has_its_folder);
    tcase_add_loop_test(tests, versions_are_ordered_as_by_strverscmp, 0, 2);
    tcase_add_loop_test(tests, sorting_keeps_equal_items_in_order, 0, 20);
}
