/* Runs generated code in this process, against the same computation in C, and holds its description
 * against what Zydis decodes. */
#include "aot/codegen/codegen.h"
#include "aot/ir/build.h"
#include "aot/ir/inspect.h"
#include "aot/ir/walk.h"
#include "unit.h"

#include <Zydis/Zydis.h>
#include <sys/mman.h>

enum { SEEDS = 300, VARIABLES = 20, STEPS = 60, ROUNDS = 3 };

typedef uint64_t entry_point(uint64_t, uint64_t);

static uint64_t callee(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                       uint64_t g)
{
    return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g;
}

static const struct ir_parameter WORDS[] = {{IR_I64}, {IR_I64}, {IR_I64}, {IR_I64},
                                            {IR_I64}, {IR_I64}, {IR_I64}};

static struct generator *for_linux_x64(void)
{
    return generator_new(target_find("linux-x64", 10));
}

/* Every symbol's cell holds `callee`. */
static uint64_t run(const struct code *code, uint64_t a, uint64_t b)
{
    size_t cell = align_up(code->bytes.size, IR_WORD), size = cell + IR_WORD;
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(memory, MAP_FAILED);
    memcpy(memory, code->bytes.data, code->bytes.size);
    uintptr_t address = (uintptr_t)callee;
    memcpy(memory + cell, &address, sizeof address);
    VEC_EACH (relocation, &code->relocations) {
        uint32_t distance = cell - relocation->offset - sizeof distance;
        memcpy(memory + relocation->offset, &distance, sizeof distance);
    }
    ck_assert_int_eq(mprotect(memory, size, PROT_READ | PROT_EXEC), 0);
    uint64_t result = ((entry_point *)(uintptr_t)memory)(a, b);
    munmap(memory, size);
    return result;
}

static uint64_t edgy(struct random *random)
{
    uint64_t power = 1ULL << random_below(random, 64);
    const uint64_t choices[] = {
        random_next(random), random_next(random) % power, power, power - 1, -power, power + 1};
    return choices[random_below(random, COUNT_OF(choices))];
}

/* variables[to] = variables[a] op (variables[b] or the constant), or a call if op is IR_CALL. */
struct step {
    enum ir_op op;
    bool is_wide, is_unsigned, has_constant;
    unsigned to, a, b;
    uint64_t constant;
};

static struct step random_step(struct random *random)
{
    unsigned op = IR_ADD + random_below(random, IR_ROTATE_LEFT - IR_ADD + 2);
    struct step step = {op > IR_ROTATE_LEFT ? IR_CALL : op,
                        random_below(random, 2),
                        random_below(random, 2),
                        random_below(random, 2),
                        random_below(random, VARIABLES),
                        random_below(random, VARIABLES),
                        random_below(random, VARIABLES),
                        edgy(random)};
    if (op == IR_DIV || op == IR_REM) {
        step.has_constant = true;
        if ((uint32_t)(step.constant + 1) <= 1) /* it could throw */
            step.constant = 7;
    }
    return step;
}

static uint64_t evaluate(struct step step, const uint64_t *values)
{
    uint64_t a = values[step.a], b = step.has_constant ? step.constant : values[step.b];
    if (step.op == IR_CALL)
        return callee(b, a, values[0], a, values[1], values[2], values[step.to]);
    int64_t signed_a = step.is_wide ? (int64_t)a : (int32_t)a,
            signed_b = step.is_wide ? (int64_t)b : (int32_t)b;
    uint64_t all = step.is_wide ? UINT64_MAX : UINT32_MAX;
    unsigned mask = step.is_wide ? 63 : 31, count = b & mask;
    a &= all;
    b &= all;
    if (step.op == IR_DIV)
        return (step.is_unsigned ? a / b : (uint64_t)(signed_a / signed_b)) & all;
    if (step.op == IR_REM)
        return (step.is_unsigned ? a % b : (uint64_t)(signed_a % signed_b)) & all;
    const uint64_t results[] = {[IR_ADD] = a + b,
                                [IR_SUB] = a - b,
                                [IR_MUL] = a * b,
                                [IR_AND] = a & b,
                                [IR_OR] = a | b,
                                [IR_XOR] = a ^ b,
                                [IR_SHL] = a << count,
                                [IR_SHR] =
                                    step.is_unsigned ? a >> count : (uint64_t)(signed_a >> count),
                                [IR_ROTATE_LEFT] = a << count | a >> (-count & mask)};
    return results[step.op] & all;
}

static ir_value build_step(struct ir_function *function, struct step step, const ir_value *values)
{
    ir_value a = values[step.a];
    ir_value b =
        step.has_constant ? ir_constant(function, IR_I64, (int64_t)step.constant) : values[step.b];
    if (step.op == IR_CALL) {
        ir_value arguments[] = {b, a, values[0], a, values[1], values[2], values[step.to]};
        return ir_call(
            function,
            &(struct ir_call){{WORDS[0], WORDS, COUNT_OF(WORDS)}, arguments, IR_FIRST_SYMBOL}, 0);
    }
    enum ir_type type = step.is_wide ? IR_I64 : IR_I32;
    a = ir_convert(function, type, a, 0);
    b = ir_convert(function, type, b, 0);
    ir_value result = ir_binary(function, step.op, type, a, b, step.is_unsigned ? IR_UNSIGNED : 0);
    return ir_convert(function, IR_I64, result, IR_UNSIGNED);
}

/* The steps in a loop, over more variables than there are registers; gives a hash of them all. */
static uint64_t build_and_evaluate(struct ir_function *function, struct random *random,
                                   const uint64_t inputs[2])
{
    ir_value variables[VARIABLES];
    uint64_t values[VARIABLES];
    struct step steps[STEPS];
    ir_begin(function, &(struct ir_signature){WORDS[0], WORDS, 2});
    for (unsigned i = 0; i < VARIABLES; i++) {
        values[i] = i < VARIABLES / 2 ? inputs[i % 2] : edgy(random);
        variables[i] =
            ir_move(function, IR_I64,
                    i < VARIABLES / 2 ? function->incoming[i % 2].value
                                      : ir_constant(function, IR_I64, (int64_t)values[i]));
    }
    ir_label loop = ir_new_label(function), done = ir_new_label(function);
    ir_value round = ir_variable(function, IR_I32);
    ir_jump(function, loop);
    ir_begin_block(function, loop, 0, 1);
    for (struct step *step = steps; step < steps + STEPS; step++) {
        *step = random_step(random);
        ir_assign(function, variables[step->to], build_step(function, *step, variables));
    }
    ir_assign(function, round,
              ir_binary(function, IR_ADD, IR_I32, round, ir_constant(function, IR_I32, 1), 0));
    ir_branch(function, IR_LT, round, ir_constant(function, IR_I32, ROUNDS), loop, done);
    for (unsigned i = 0; i < ROUNDS * STEPS; i++)
        values[steps[i % STEPS].to] = evaluate(steps[i % STEPS], values);

    ir_begin_block(function, done, 0, 2);
    for (unsigned i = 1; i < VARIABLES; i++) {
        ir_value scaled =
            ir_binary(function, IR_MUL, IR_I64, variables[0], ir_constant(function, IR_I64, 31), 0);
        variables[0] = ir_binary(function, IR_ADD, IR_I64, scaled, variables[i], 0);
        values[0] = values[0] * 31 + values[i];
    }
    ir_return(function, variables[0]);
    return values[0];
}

START_TEST(integer_code_computes_what_c_does)
{
    struct random random = {_i};
    AUTO(ir_function_free) struct ir_function function = {0};
    AUTO_PTR(generator_free) struct generator *generator = for_linux_x64();
    const uint64_t inputs[] = {edgy(&random), edgy(&random)};
    uint64_t expected = build_and_evaluate(&function, &random, inputs);
    const char *refusal;
    ck_assert_uint_eq(
        run(generator_compile(generator, &function, NULL, &refusal), inputs[0], inputs[1]),
        expected);
}
END_TEST

START_TEST(constant_divisors_are_exact)
{
    struct random random = {_i};
    AUTO(ir_function_free) struct ir_function function = {0};
    AUTO_PTR(generator_free) struct generator *generator = for_linux_x64();
    struct step step;
    do
        step = random_step(&random);
    while (step.op != IR_DIV && step.op != IR_REM);
    step.a = 0;
    ir_begin(&function, &(struct ir_signature){WORDS[0], WORDS, 1});
    ir_return(&function, build_step(&function, step, &function.incoming[0].value));
    const char *refusal;
    const struct code *code = generator_compile(generator, &function, NULL, &refusal);
    for (int i = 0; i < STEPS; i++) {
        uint64_t number = edgy(&random);
        if (i % 2) /* just beside a multiple */
            number += random_below(&random, 2) - number % step.constant - 1;
        ck_assert_uint_eq(run(code, number, 0), evaluate(step, &number));
    }
}
END_TEST

static bool can_stop_at(const struct code *code, uint32_t offset)
{
    VEC_EACH (range, &code->interruptible)
        if (range->begin <= offset && offset < range->end)
            return true;
    return false;
}

/* The second call's stack argument forbids stops from just where the first call returns. */
START_TEST(the_collector_knows_every_return_address)
{
    static const uint8_t REFERENCES[] = {IR_REF, IR_REF, IR_REF};
    static const struct ir_layout LARGE = {sizeof REFERENCES * IR_WORD, REFERENCES};
    const struct ir_parameter large = {IR_STRUCT, &LARGE};
    AUTO(ir_function_free) struct ir_function function = {0};
    AUTO_PTR(generator_free) struct generator *generator = for_linux_x64();
    ir_begin(&function, &(struct ir_signature){.parameters = &large, .count = 1});
    ir_label loop = ir_new_label(&function);
    ir_jump(&function, loop);
    ir_begin_block(&function, loop, 0, 1);
    ir_value argument = ir_slot_address(&function, function.incoming[0].slot, 0);
    for (int i = 0; i < 2; i++)
        ir_call(&function, &(struct ir_call){function.signature, &argument, IR_FIRST_SYMBOL}, 0);
    ir_jump(&function, loop);
    const char *refusal;
    const struct code *code = generator_compile(generator, &function, NULL, &refusal);
    ck_assert_uint_eq(code->roots.count, COUNT_OF(REFERENCES));
    int calls = 0;
    ZydisDisassembledInstruction decoded;
    for (uint32_t at = 0; at < code->bytes.size; at += decoded.info.length) {
        ck_assert(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at,
                                                     code->bytes.data + at, code->bytes.size - at,
                                                     &decoded)));
        if (decoded.info.mnemonic != ZYDIS_MNEMONIC_CALL)
            continue;
        calls++;
        ck_assert(!can_stop_at(code, at));
        ck_assert(can_stop_at(code, at + decoded.info.length));
    }
    ck_assert_int_eq(calls, 2);
}
END_TEST

START_TEST(a_frame_past_the_limit_is_refused)
{
    static const struct ir_layout VAST = {1 << 30};
    AUTO(ir_function_free) struct ir_function function = {0};
    AUTO_PTR(generator_free) struct generator *generator = for_linux_x64();
    ir_begin(&function, &(struct ir_signature){WORDS[0]});
    ir_return(&function, ir_slot_address(&function, ir_new_slot(&function, &VAST, 0), 0));
    const char *refusal;
    ck_assert_ptr_null(generator_compile(generator, &function, NULL, &refusal));
    ck_assert_str_eq(refusal, "a frame of more than 16 MiB");
}
END_TEST

START_TEST(a_function_can_be_printed)
{
    AUTO(ir_function_free) struct ir_function function = {0};
    AUTO(buffer_free) struct buffer text = {0};
    ir_begin(&function, &(struct ir_signature){WORDS[0], WORDS, 1});
    ir_return(&function,
              ir_load(&function, IR_I64, ir_at(function.incoming[0].value, 8), IR_VOLATILE));
    AUTO(flow_free) struct flow flow = {0};
    flow_order(&flow, &function);
    ir_print(&function, &flow, &text);
    ck_assert_str_eq(
        buffer_string(&text),
        "parameter i64 v1\nL1: region 0\n    v2 = load.i64.volatile [ v1 +8 ]\n    return v2\n");
}
END_TEST

START_TEST(the_verifier_names_what_is_broken)
{
    static const char *const EXPECTED[] = {
        NULL, "the operands differ in type", "the number of operands is wrong",
        "only an access can be volatile", "a block does not end at its last instruction"};
    AUTO(ir_function_free) struct ir_function function = {0};
    ir_begin(&function, &(struct ir_signature){WORDS[0], WORDS, 1});
    ir_value one = ir_constant(&function, _i == 1 ? IR_I32 : IR_I64, 1);
    ir_return(&function, ir_binary(&function, IR_ADD, IR_I64, function.incoming[0].value,
                                   _i == 2 ? 0 : one, _i == 3 ? IR_VOLATILE : 0));
    AUTO(flow_free) struct flow flow = {0};
    flow_order(&flow, &function);
    if (_i == 4)
        ir_last(&function, 1)->op = IR_KEEP_ALIVE;
    ir_label block;
    ck_assert_pstr_eq(ir_verify(&function, &flow, &block), EXPECTED[_i]);
}
END_TEST

START_TEST(every_operation_is_in_the_table)
{
    for (int op = 0; op < IR_OP_COUNT; op++)
        ck_assert_ptr_nonnull(IR_OPERATIONS[op].name);
}
END_TEST

void add_tests(TCase *tests)
{
#ifdef __x86_64__
    tcase_add_loop_test(tests, integer_code_computes_what_c_does, 0, SEEDS);
    tcase_add_loop_test(tests, constant_divisors_are_exact, 0, SEEDS);
#endif
    tcase_add_test(tests, the_collector_knows_every_return_address);
    tcase_add_loop_test(tests, the_verifier_names_what_is_broken, 0, 5);
    tcase_add_test(tests, every_operation_is_in_the_table);
    tcase_add_test(tests, a_frame_past_the_limit_is_refused);
    tcase_add_test(tests, a_function_can_be_printed);
}
