/* The metadata reader and builder, and the type system, over the fixtures and built assemblies. */
#include "unit.h"

#include "base/pool.h"
#include "metadata/body.h"
#include "types/emit.h"
#include "types/references.h"
#include "types/resolve.h"
#include "types/spell.h"

#define assert_spelled(spelled, expected)                                                          \
    do {                                                                                           \
        AUTO_FREE char *text_ = (spelled);                                                         \
        ck_assert_str_eq(text_, expected);                                                         \
    } while (0)

/* An assembly under construction, and then its file. */
struct built {
    struct metadata_builder builder;
    struct buffer bytes;
    struct metadata *file;
};

static void built_free(struct built *built)
{
    metadata_close(built->file);
    metadata_builder_free(&built->builder);
    buffer_free(&built->bytes);
}

static const struct metadata *finish(struct built *built)
{
    assert_ok(builder_write_pe(&built->builder, &built->bytes));
    assert_ok(metadata_over(buffer_bytes(&built->bytes), "memory", &built->file));
    return built->file;
}

static uint32_t add_type(struct metadata_builder *builder, const char *name, uint32_t extends)
{
    return builder_add_type_def(
        builder, (struct type_def_row){
                     TYPE_ATTR_PUBLIC, builder_string(builder, name), builder_string(builder, "N"),
                     extends, token_of(TABLE_FIELD, 1),
                     token_of(TABLE_METHOD_DEF, builder->row_counts[TABLE_METHOD_DEF] + 1)});
}

#define BLOB(builder, ...)                                                                         \
    builder_blob(builder, (struct bytes){(const uint8_t[]){__VA_ARGS__},                           \
                                         sizeof((const uint8_t[]){__VA_ARGS__})})

static void add_forwarder(struct built *built, const char *name, const char *target)
{
    struct metadata_builder *builder = &built->builder;
    builder_begin_assembly(builder, name, NULL);
    uint32_t home = builder_add_assembly_ref(
        builder, (struct assembly_ref_row){.name = builder_string(builder, target)});
    builder_add_exported_type(builder,
                              (struct exported_type_row){.name = builder_string(builder, "T"),
                                                         .namespace = builder_string(builder, "N"),
                                                         .implementation = home});
}

START_TEST(rows_come_back_at_every_column_width)
{
    static const uint32_t COUNTS[] = {1, 0x1FFF, 0x2000, 0x4000, 0x10000};
    AUTO(built_free) struct built built = {0};
    builder_begin_assembly(&built.builder, "Wide", NULL);
    uint32_t type = 0;
    for (uint32_t i = 0; i < COUNTS[_i]; i++) {
        AUTO_FREE char *name = str_format("T%u", i);
        type = builder_add_type_ref(
            &built.builder, (struct type_ref_row){type, builder_string(&built.builder, name)});
    }
    uint32_t member = builder_add_member_ref(
        &built.builder, (struct member_ref_row){type, 0, BLOB(&built.builder, 1, 2)});
    const struct metadata *file = finish(&built);
    ck_assert_str_eq(file->name, "Wide");
    ck_assert_uint_eq(metadata_member_ref(file, member).parent, type);
    ck_assert_uint_eq(metadata_blob(file, metadata_member_ref(file, member).signature).size, 2);
    ck_assert_uint_eq(strtoul(metadata_name_of(file, type) + 1, NULL, 10), COUNTS[_i] - 1);
    ck_assert_uint_eq(metadata_member_ref(file, member + 1).parent, 0);
}

START_TEST(a_compilers_assembly_has_its_ids_bodies_and_attributes)
{
    AUTO_PTR(metadata_close) struct metadata *file = NULL;
    struct pdb_id ids[MOST_PDB_IDS];
    assert_ok(metadata_open(FIXTURES "/generics.dll", &file));
    ck_assert_str_eq(file->name, "generics");
    ck_assert_uint_eq(pe_pdb_ids(&file->pe, ids), 1);
    ck_assert(metadata_find_attribute(file, token_of(TABLE_ASSEMBLY, 1),
                                      "System.Runtime.CompilerServices",
                                      "RuntimeCompatibilityAttribute"));
    ck_assert(!metadata_find_attribute(file, token_of(TABLE_ASSEMBLY, 1), "System",
                                       "RuntimeCompatibilityAttribute"));
    struct token_range methods = metadata_all(file, TABLE_METHOD_DEF);
    uint32_t clauses = 0;
    for (uint32_t token = methods.first; token < methods.end; token++) {
        struct il_body body;
        struct token_range siblings = metadata_methods_of(file, metadata_owner_of(file, token));
        ck_assert(siblings.first <= token && token < siblings.end);
        ck_assert(metadata_body(file, token, &body) == (metadata_method_def(file, token).rva != 0));
        clauses += body.clause_count;
    }
    ck_assert_uint_gt(clauses, 0);
}

START_TEST(forwarders_are_followed_and_a_cycle_of_them_ends)
{
    AUTO(built_free) struct built facade = {0}, home = {0}, loop = {0};
    add_forwarder(&facade, "Facade", "HOME");
    add_forwarder(&loop, "Loop", "Loop");
    builder_begin_assembly(&home.builder, "Home", NULL);
    uint32_t token = add_type(&home.builder, "T", 0);
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    const struct assembly *defining = assembly_bind(types, finish(&home));
    const struct type *type = type_find(assembly_bind(types, finish(&facade)), "N", "T");
    ck_assert(type == resolve_type(defining, token, NULL) && type_assembly(type) == defining);
    ck_assert_ptr_null(type_find(assembly_bind(types, finish(&loop)), "N", "T"));
}

START_TEST(a_member_reference_finds_the_method_of_a_generic_base)
{
    enum { BASE_IN_A_SIGNATURE = 2 << 2 };
    AUTO(built_free) struct built built = {0};
    struct metadata_builder *builder = &built.builder;
    builder_begin_assembly(builder, "App", NULL);
    uint32_t name = builder_string(builder, "Take");
    add_type(builder, "Base`1", 0);
    builder_add_method_def(
        builder, (struct method_def_row){.flags = ACCESS_PUBLIC,
                                         .name = name,
                                         .signature = BLOB(builder, SIGNATURE_HAS_THIS, 1,
                                                           ELEMENT_VOID, ELEMENT_VAR, 0)});
    struct type_spec_row base = {
        BLOB(builder, ELEMENT_GENERICINST, ELEMENT_CLASS, BASE_IN_A_SIGNATURE, 1, ELEMENT_I4)};
    uint32_t derived = add_type(builder, "Derived", builder_add_type_spec(builder, base));
    uint32_t fits = builder_add_member_ref(
        builder,
        (struct member_ref_row){derived, name,
                                BLOB(builder, SIGNATURE_HAS_THIS, 1, ELEMENT_VOID, ELEMENT_I4)});
    uint32_t differs = builder_add_member_ref(
        builder,
        (struct member_ref_row){derived, name,
                                BLOB(builder, SIGNATURE_HAS_THIS, 1, ELEMENT_VOID, ELEMENT_I8)});
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    const struct assembly *app = assembly_bind(types, finish(&built));
    assert_spelled(method_text(resolve_method(app, fits, NULL)), "N.Base<int>.Take(int)");
    ck_assert(method_token(resolve_method(app, fits, NULL)) &&
              !method_token(resolve_method(app, differs, NULL)));
}

START_TEST(conflicting_claims_of_a_missing_type_give_one_answer_in_any_order)
{
    enum { MISSING_IN_A_SIGNATURE = 1 << 2 | 1 };
    AUTO(built_free) struct built built = {0};
    struct metadata_builder *builder = &built.builder;
    builder_begin_assembly(builder, "App", NULL);
    uint32_t name = builder_string(builder, "Missing");
    uint32_t scope = builder_add_assembly_ref(builder, (struct assembly_ref_row){.name = name});
    uint32_t missing = builder_add_type_ref(builder, (struct type_ref_row){scope, name});
    uint32_t claims[2];
    for (int i = 0; i < 2; i++)
        claims[i] = builder_add_type_spec(
            builder, (struct type_spec_row){BLOB(builder, ELEMENT_SZARRAY,
                                                 i ? ELEMENT_CLASS : ELEMENT_VALUETYPE,
                                                 MISSING_IN_A_SIGNATURE)});
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    const struct assembly *app = assembly_bind(types, finish(&built));
    ck_assert(resolve_type(app, claims[_i], NULL));
    ck_assert_int_eq(type_is_reference(resolve_type(app, missing, NULL)), _i);
    ck_assert(resolve_type(app, claims[!_i], NULL));
    ck_assert(type_is_value(resolve_type(app, missing, NULL)));
}

START_TEST(types_that_contain_themselves_or_pass_the_limits_are_refused)
{
    enum { FIRST_SPEC_IN_A_SIGNATURE = 1 << 2 | 2 };
    AUTO(built_free) struct built built = {0};
    builder_begin_assembly(&built.builder, "App", NULL);
    uint32_t spec = builder_add_type_spec(
        &built.builder, (struct type_spec_row){BLOB(&built.builder, ELEMENT_SZARRAY, ELEMENT_CLASS,
                                                    FIRST_SPEC_IN_A_SIGNATURE)});
    uint32_t reference =
        builder_add_type_ref(&built.builder, (struct type_ref_row){token_of(TABLE_TYPE_REF, 1)});
    uint32_t nested = add_type(&built.builder, "T", 0);
    builder_add_nested_class(&built.builder, (struct nested_class_row){nested, nested});
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    const struct assembly *app = assembly_bind(types, finish(&built));
    ck_assert(!resolve_type(app, spec, NULL) && !resolve_type(app, reference, NULL) &&
              !resolve_type(app, nested, NULL));

    const struct type *deep = type_canon(types), *wide = deep;
    unsigned depth = 0, doublings = 0;
    for (; deep; depth++)
        deep = type_vector(deep);
    for (; wide; doublings++)
        wide = type_instance(type_named(app, "", "Pair`2"),
                             type_list_of(types, (const struct type *[]){wide, wide}, 2));
    ck_assert(depth == TYPE_MOST_DEPTH && doublings < 16);
}

START_TEST(shared_code_is_over_canon)
{
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    const struct assembly *app;
    assert_ok(assembly_add(types, FIXTURES "/generics.dll", &app));
    const struct type *text = type_primitive(types, ELEMENT_STRING),
                      *meter = type_find(app, "Generics", "Meter");
    const struct type *box =
        type_instance(type_find(app, "Generics", "Box`1"), type_list_of(types, &text, 1));
    const struct type *inner = type_nested(type_find(app, "Generics", "Outer`1"), "", "Inner`1");
    const struct type *arguments[] = {box, type_vector(meter)};
    const struct type *exact = type_instance(inner, type_list_of(types, arguments, 2));
    ck_assert(type_is_value(meter) && type_is_value(box) && !type_missing_part(exact));
    assert_spelled(type_text(exact),
                   "Generics.Outer<Generics.Box<string>>+Inner<Generics.Meter[]>");
    assert_spelled(type_text(type_canonical(exact)),
                   "Generics.Outer<Generics.Box<__Canon>>+Inner<__Canon>");
    ck_assert_ptr_nonnull(type_enum_underlying(type_find(app, "Generics", "Colour")));
}

/* Modifiers, function pointers and array shapes included. */
START_TEST(an_emitted_reference_resolves_to_its_method)
{
    AUTO(built_free) struct built built = {0};
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    AUTO(emitter_free) struct emitter emitter = {&built.builder};
    AUTO_VEC u32_vec emitted = {0};
    const struct assembly *app;
    assert_ok(assembly_add(types, FIXTURES "/generics.dll", &app));
    builder_begin_assembly(&built.builder, "References", NULL);
    struct token_range methods = metadata_all(assembly_metadata(app), TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end; token++)
        vec_push(&emitted, emit_method(&emitter, resolve_method(app, token, NULL)));
    AUTO_PTR(scope_close) const struct assembly *scope = scope_open(types, finish(&built));
    for (size_t i = 0; i < emitted.count; i++)
        ck_assert_uint_eq(method_token(resolve_method(scope, emitted.items[i], NULL)),
                          methods.first + i);
}

enum { RACERS = 8, RACE_LENGTH = 4000 };

struct race {
    struct type_system *types;
    const void *seen[RACERS][RACE_LENGTH];
};

static npgo_error *run_race(void *context, size_t racer, unsigned worker)
{
    (void)worker;
    struct race *race = context;
    const struct assembly *app = assembly_named(race->types, "GENERICS");
    uint32_t method_count = assembly_metadata(app)->row_counts[TABLE_METHOD_DEF];
    for (uint32_t i = 0; i < RACE_LENGTH; i++) {
        const struct method *method =
            resolve_method(app, token_of(TABLE_METHOD_DEF, 1 + i % method_count), NULL);
        const struct type *argument = type_variable(race->types, TYPE_VARIABLE, i);
        race->seen[racer][i] = method_instance(
            method, type_instance(method->owner, type_list_of(race->types, &argument, 1)), NULL);
    }
    return NULL;
}

START_TEST(racing_threads_get_the_same_objects)
{
    AUTO_PTR(references_free) struct references *references = references_new();
    assert_ok(references_add(references, FIXTURES "/*.dll"));
    AUTO_PTR(type_system_free)
    struct type_system *types = type_system_new(references_load, references);
    AUTO_FREE struct race *race = NEW(struct race);
    race->types = types;
    assert_ok(pool_run(RACERS, RACERS, run_race, race));
    for (size_t racer = 1; racer < RACERS; racer++)
        ck_assert(race->seen[racer][RACE_LENGTH - 1] &&
                  memcmp((const void *)race->seen[racer], (const void *)race->seen[0],
                         sizeof race->seen[0]) == 0);
}

START_TEST(references_that_name_nothing_are_refused)
{
    AUTO_PTR(references_free) struct references *references = references_new();
    assert_fails(references_add(references, FIXTURES "/*.nothing"), "no .dll, .exe or");
    assert_fails(references_add(references, FIXTURES "/generics.nettrace"), "not a .NET assembly");
    assert_ok(references_add(references, FIXTURES));
    ck_assert_uint_eq(references_named(references, "Shapes").count, 1);
    assert_fails(references_spare(references, FIXTURES "/generics.dll"), "generics.dll");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rows_come_back_at_every_column_width, 0, 5);
    tcase_add_test(tests, a_compilers_assembly_has_its_ids_bodies_and_attributes);
    tcase_add_test(tests, forwarders_are_followed_and_a_cycle_of_them_ends);
    tcase_add_test(tests, a_member_reference_finds_the_method_of_a_generic_base);
    tcase_add_loop_test(tests, conflicting_claims_of_a_missing_type_give_one_answer_in_any_order, 0,
                        2);
    tcase_add_test(tests, types_that_contain_themselves_or_pass_the_limits_are_refused);
    tcase_add_test(tests, shared_code_is_over_canon);
    tcase_add_test(tests, an_emitted_reference_resolves_to_its_method);
    tcase_add_loop_test(tests, racing_threads_get_the_same_objects, 0, 10);
    tcase_add_test(tests, references_that_name_nothing_are_refused);
}
