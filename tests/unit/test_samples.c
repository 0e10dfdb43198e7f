/* The parts under the reports: spelling, sums over stacks, and the log of samples. */
#include "model/spelling.h"
#include "model/totals.h"
#include "unit.h"

#include <inttypes.h>

static char *spell(const char *type, const char *name, const char *signature)
{
    AUTO(model_free) struct model model = {0};
    struct model_method method = {IDENTITY_NAME, .type_name = model_add_name(&model, type)};
    method.name = model_add_name(&model, name);
    method.signature = model_add_name(&model, signature);
    struct buffer out = {0};
    model_spell_method(&model, model_add_method(&model, method), &out);
    return buffer_take_string(&out);
}

static const struct {
    const char *type, *name, *signature, *spelled;
} SPELLINGS[] = {
    {"System.String", ".ctor", "instance void  (wchar*,unsigned int8[],int,int32&)",
     "System.String..ctor(char*, byte[], nint, int&)"},
    {"N.Dictionary`2+Enumerator[System.Int32,System.__Canon]", "Set", "void  (!1,!0[],!2)",
     "N.Dictionary<int, __Canon>.Enumerator.Set(__Canon, int[], !2)"},
    {"N.G`1+In`1[N.Pair`2[System.Byte,N.A+B],System.Int64[]]", "M", "void  (!0)",
     "N.G<Pair<byte, A.B>>.In<long[]>.M(Pair<byte, A.B>)"},
    {"System.Array", "Sort", "generic void  (!!0[],class N.IComparer`1<!!0>,class System.String)",
     "System.Array.Sort(T0[], IComparer<T0>, string)"},
    {"N.Program+<Main>d__0`1[N.Program+<>c]", "<Main>b__0", "void  (value class <N.I.M>d__1)",
     "N.Program.<Main>d__0<Program.<>c>.<Main>b__0(<N.I.M>d__1)"},
    {"T", "M", "fnptr void(int32)  (fnptr void(int32,bool),float64[0...,0...])",
     "T.M(delegate*, double[0...,0...])"},
    {"T", "M", "void  (required_modifier N.InAttribute value class N.S&)", "T.M(S&)"},
    {"T", "M", "void  (class <StartupCode$App>.$Program+clo@12,class My Lib.Shapes.Circle)",
     "T.M($Program.clo@12, Circle)"},
    {"", "std::sort<int>(int*)", "", "std::sort<int>(int*)"},
};

START_TEST(names_have_one_readable_spelling)
{
    AUTO_FREE char *spelled =
        spell(SPELLINGS[_i].type, SPELLINGS[_i].name, SPELLINGS[_i].signature);
    ck_assert_str_eq(spelled, SPELLINGS[_i].spelled);
}
END_TEST

START_TEST(any_text_can_be_spelled)
{
    static const char MARKS[] = "[]<>()`+,.!01a &*";
    struct random random = {(uint64_t)_i};
    for (int round = 0; round < 2000; round++) {
        char type[24] = {0}, signature[24] = {0};
        for (size_t i = 0; i < sizeof type - 1; i++) {
            type[i] = MARKS[random_below(&random, sizeof MARKS - 1)];
            signature[i] = MARKS[random_below(&random, sizeof MARKS - 1)];
        }
        signature[sizeof signature - 2] = ')';
        AUTO_FREE char *spelled = spell(type, "Method", signature);
        ck_assert_ptr_nonnull(strstr(spelled, ".Method("));
    }
}
END_TEST

START_TEST(a_sample_counts_once_for_each_key_on_its_stack)
{
    enum { STACKS = 200, KEYS = 6 };
    struct random random = {(uint64_t)_i};
    AUTO_VEC stack_vec stacks = {0};
    uint64_t self[STACKS + 1] = {0}, expected[KEYS] = {0};
    uint32_t keys[STACKS + 1] = {0};
    for (uint32_t stack = 1; stack <= STACKS; stack++) {
        vec_push(&stacks, (struct stack_frame){(uint32_t)random_below(&random, stack)});
        keys[stack] = (uint32_t)random_below(&random, KEYS);
        self[stack] = random_below(&random, 3);
        bool is_on_stack[KEYS] = {0};
        for (uint32_t at = stack; at; at = stacks.items[at - 1].caller)
            is_on_stack[keys[at]] = true;
        for (size_t key = 0; key < KEYS; key++)
            expected[key] += is_on_stack[key] ? self[stack] : 0;
    }
    AUTO_FREE uint64_t *subtotals = stacks_subtotals(&stacks, self);
    AUTO_FREE uint64_t *totals = stacks_totals_by_key(&stacks, subtotals, keys, KEYS);
    ck_assert_mem_eq(totals, expected, sizeof expected);
}
END_TEST

START_TEST(a_log_gives_back_its_spans_from_a_file_or_from_memory)
{
    enum { SPANS = 20000, INTERVAL = 1000 };
    struct random random = {(uint64_t)_i};
    AUTO(spill_file_close) struct spill_file file = {.has_failed = _i % 2};
    AUTO(sample_log_free) struct sample_log log = {0};
    AUTO_FREE struct sample_span *spans = NEW_ARRAY(struct sample_span, SPANS);
    for (uint32_t i = 0; i < SPANS; i++) {
        int64_t time = log.time + (int64_t)random_below(&random, 9000);
        spans[i] = (struct sample_span){time, time + (int64_t)random_below(&random, 2),
                                        1 + random_below(&random, 2), i % 300};
        sample_log_add(&log, &file, spans[i]);
    }
    ck_assert_int_eq(log.chunks.count > 0, !file.has_failed);
    AUTO(sample_reader_close)
    struct sample_reader reader = sample_reader_open(&log, &file, INTERVAL);
    struct sample_span span;
    bool all_equal = true;
    for (const struct sample_span *given = spans; given < spans + SPANS; given++)
        all_equal &= sample_reader_next(&reader, &span) && span.time == given->time &&
                     span.last_time == given->last_time && span.count == given->count &&
                     span.total == given->total;
    ck_assert(all_equal && !sample_reader_next(&reader, &span));
}
END_TEST

START_TEST(decimals_keep_every_digit)
{
    AUTO(buffer_free) struct buffer text = {0};
    static const int64_t VALUES[] = {0, 5, 1000, -1050, 123456, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        buffer_decimal(&text, VALUES[i], 3);
        buffer_u8(&text, ' ');
    }
    ck_assert_str_eq(buffer_string(&text), "0 0.005 1 -1.05 123.456 -9223372036854775.808 ");
    struct random random = {1};
    for (int i = 0; i < 1000; i++) {
        uint64_t value = random_next(&random) >> random_below(&random, 64);
        AUTO_FREE char *expected = str_format("%" PRIu64 " %" PRId64, value, (int64_t)-value);
        text.size = 0;
        buffer_unsigned(&text, value);
        buffer_u8(&text, ' ');
        buffer_decimal(&text, (int64_t)-value, 0);
        ck_assert_str_eq(buffer_string(&text), expected);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, names_have_one_readable_spelling, 0, COUNT_OF(SPELLINGS));
    tcase_add_loop_test(tests, any_text_can_be_spelled, 0, 4);
    tcase_add_loop_test(tests, a_sample_counts_once_for_each_key_on_its_stack, 0, 20);
    tcase_add_loop_test(tests, a_log_gives_back_its_spans_from_a_file_or_from_memory, 0, 4);
    tcase_add_test(tests, decimals_keep_every_digit);
}
