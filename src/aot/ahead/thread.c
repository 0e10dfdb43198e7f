#include "aot/ahead/thread.h"

#include "aot/ahead/assembler.h"
#include "types/resolve.h"

#define SERVICES "System.Runtime.CompilerServices."
#define ASSEMBLY "System.Reflection.Assembly"
#define CONTEXT "System.Runtime.Loader.AssemblyLoadContext"
#define DOMAIN "System.AppDomain"
#define HANDLER "System.AssemblyLoadEventHandler"
#define MARSHAL "System.Runtime.InteropServices.Marshal"
#define METHOD "System.RuntimeMethodHandleInternal"
#define MODULE "System.Reflection.Module"
#define SIGNAL "System.Threading.ManualResetEventSlim"
#define THREAD "System.Threading.Thread"

/* clang-format off */
#define DO(opcode) {IL_##opcode}
#define INT(number) {IL_LDC_I4, (number)}
#define GET(local) {IL_LDLOC, (local)}
#define SET(local) {IL_STLOC, (local)}
#define GO(condition, label) {IL_##condition, (label)}
#define LABEL(label) {ASM_LABEL, (label)}
#define CALL(type, member) {IL_CALL, 0, (type), (member)}
#define SEND(type, member) {IL_CALLVIRT, 0, (type), (member)}
#define MAKE(type, parameters) {IL_NEWOBJ, 0, (type), ".ctor(" parameters ")"}
#define TEXT(text) {IL_LDSTR, builder_user_string(&assembler->builder, (text))}
#define PART(opcode, part) {IL_##opcode, token_of(TABLE_METHOD_DEF, (part) + 1)}
#define PLUS(number) INT(number), DO(ADD)
#define WORD(record, member) GET(RECORD), PLUS(offsetof(struct record, member)), DO(LDIND_I4)
#define IN_TABLE GET(TABLE), DO(ADD)
#define TYPE_OBJECT CALL("System.Type", "GetTypeFromHandle(System.RuntimeTypeHandle)")
#define HALF_OF_ID(half) {IL_LDLOCA, ID}, PLUS(8 * (half)), DO(LDIND_I8)
#define HALF_OF_RECORD(half) \
    GET(RECORD), PLUS(offsetof(struct assembly_record, mvid) + 8 * (half)), DO(LDIND_I8)
#define FIRST_RECORD(offset) INT(offset), IN_TABLE, SET(RECORD)
#define NEXT_RECORD(record) GET(RECORD), PLUS(sizeof(struct record)), SET(RECORD)
#define SWALLOW_AND_RETURN(end) \
    GO(LEAVE, end), {ASM_FILTER}, DO(POP), INT(true), DO(ENDFILTER), \
    {ASM_CATCH}, DO(POP), GO(LEAVE, end), {ASM_END_CATCH}, LABEL(end), DO(RET)
#define SETTING(variable) TEXT(variable), CALL("System.Environment", "GetEnvironmentVariable(string)")
#define IF_SET_TO(variable, value, label) \
    SETTING(variable), TEXT(value), CALL("System.String", "Equals(string, string)"), GO(BRTRUE, label)

/* The locals and labels of the work. The guard has the first local too. */
enum { ID, TABLE, RECORD, HOME, HANDLE, METADATA, SIZE, HORIZON, INDEX, HASH, SEEN, ALL, USUAL,
       LOADED, ON_LOAD };
static const char *const WORK_LOCALS[] = {
    "System.Guid", "System.IntPtr", "System.IntPtr", "System.IntPtr", "System.IntPtr",
    "System.IntPtr", "System.Int32", "System.Int32", "System.Int32", "System.Int32", "System.Int32[]",
    "System.Reflection.Assembly[]", CONTEXT, SIGNAL, HANDLER, NULL};
enum { LOOK, ASSEMBLIES, BUILDS, OTHER_BUILD, NEXT_ASSEMBLY, LOOKED, GATES, STEPS, PREPARE, FOUND,
       NEXT_STEP, WAIT };
enum { SEEN_COUNT = 1024, IDLE_MS = 10000 };
#define THAT_ASSEMBLY GET(ALL), GET(INDEX), DO(LDELEM_REF)
#define ITS_HASH GET(SEEN), GET(INDEX), INT(SEEN_COUNT - 1), DO(AND)
#define THAT_METHOD {IL_LDLOCA, HANDLE}, {IL_LDOBJ, 0, METHOD}

/* All that the app's own thread does. A lock that is never released tells that Main has been here.
 * The count of processors heeds affinity and quotas. A background thread never delays the exit. */
static void add_start(struct assembler *assembler)
{
    enum { DONE, END };
    const struct asm_line once = TEXT("netpgo: the thread that runs ahead has been started");
    ASM_PUT(assembler,
        {ASM_TRY},
        CALL("System.Environment", "get_ProcessorCount()"), INT(2), GO(BLT, DONE),
        once, CALL("System.Threading.Monitor", "IsEntered(object)"), GO(BRTRUE, DONE),
        once, CALL("System.Threading.Monitor", "TryEnter(object)"), GO(BRFALSE, DONE),
        once, PART(LDFTN, THREAD_GUARD), MAKE("System.Threading.ThreadStart", "object, nint"),
        MAKE(THREAD, "System.Threading.ThreadStart"),
        DO(DUP), INT(true), CALL(THREAD, "set_IsBackground(bool)"),
        CALL(THREAD, "UnsafeStart()"),
        LABEL(DONE), SWALLOW_AND_RETURN(END));
    assembler_end_method(assembler, "Start", NULL);
}

/* The work uses what is private to CoreLib, so it is not even bound unless that is the build we
 * know. A profiler or a list of exclusions has the JIT compile what we took for precompiled. And the
 * runtime closes the JIT's listing at exit, which crashes a thread that is still writing to it. */
static void add_guard(struct assembler *assembler)
{
    enum { DONE, END };
    static const char *const LOCALS[] = {"System.Guid", NULL};
    int64_t mvid[2];
    memcpy(mvid, &assembly_metadata(assembler->core)->mvid, sizeof mvid);
    ASM_PUT(assembler,
        {ASM_TRY},
        IF_SET_TO("NETPGO_RUN_AHEAD", "0", DONE),
        IF_SET_TO("CORECLR_ENABLE_PROFILING", "1", DONE),
        IF_SET_TO("DOTNET_ENABLE_PROFILING", "1", DONE),
        SETTING("DOTNET_ReadyToRunExcludeList"), GO(BRTRUE, DONE),
        SETTING("DOTNET_JitStdOutFile"), GO(BRTRUE, DONE),
        {IL_LDTOKEN, 0, "System.Object"}, TYPE_OBJECT, SEND("System.Type", "get_Module()"),
        SEND(MODULE, "get_ModuleVersionId()"), SET(ID),
        HALF_OF_ID(0), {IL_LDC_I8, mvid[0]}, GO(BNE_UN, DONE),
        HALF_OF_ID(1), {IL_LDC_I8, mvid[1]}, GO(BNE_UN, DONE),
        DO(LDNULL), PART(CALL, THREAD_WORK),
        LABEL(DONE), SWALLOW_AND_RETURN(END));
    assembler_end_method(assembler, "Guard", LOCALS);
}

static void put_setting_up(struct assembler *assembler, uint32_t home, uint32_t table)
{
    ASM_PUT(assembler,
        CALL(THREAD, "get_CurrentThread()"), TEXT("netpgo ahead"), CALL(THREAD, "set_Name(string)"),
        {IL_LDSTR, table}, CALL(MARSHAL, "StringToHGlobalUni(string)"), SET(TABLE),
        {IL_LDTOKEN, home}, TYPE_OBJECT, SEND("System.Type", "get_Module()"),
        CALL("System.Reflection.RuntimeModule", "GetUnderlyingNativeHandle()"), SET(HOME),
        INT(SEEN_COUNT), {IL_NEWARR, 0, "System.Int32"}, SET(SEEN),
        CALL(CONTEXT, "get_Default()"), SET(USUAL),
        /* Set ignores the handler's arguments, and as the framework's own may be called often. */
        MAKE(SIGNAL, ""), SET(LOADED),
        GET(LOADED), {IL_LDFTN, 0, SIGNAL, "Set()"}, MAKE(HANDLER, "object, nint"), SET(ON_LOAD),
        CALL(DOMAIN, "get_CurrentDomain()"), GET(ON_LOAD), CALL(DOMAIN, "add_AssemblyLoad(" HANDLER ")"));
}

/* Opens the gate of each new assembly. None is kept, which would stop it from unloading. */
static void put_looking(struct assembler *assembler, struct schedule_layout layout)
{
    ASM_PUT(assembler,
        LABEL(LOOK), GET(LOADED), CALL(SIGNAL, "Reset()"),
        CALL(DOMAIN, "get_CurrentDomain()"), CALL(DOMAIN, "GetAssemblies()"), SET(ALL),
        INT(0), SET(INDEX),
        LABEL(ASSEMBLIES), GET(INDEX), GET(ALL), DO(LDLEN), DO(CONV_I4), GO(BGE, LOOKED),
        THAT_ASSEMBLY, CALL(SERVICES "RuntimeHelpers", "GetHashCode(object)"), SET(HASH),
        ITS_HASH, DO(LDELEM_I4), GET(HASH), GO(BEQ, NEXT_ASSEMBLY),
        ITS_HASH, GET(HASH), DO(STELEM_I4),
        THAT_ASSEMBLY, CALL(CONTEXT, "GetLoadContext(" ASSEMBLY ")"), GET(USUAL), GO(BNE_UN, NEXT_ASSEMBLY),
        THAT_ASSEMBLY, SEND(ASSEMBLY, "get_IsDynamic()"), GO(BRTRUE, NEXT_ASSEMBLY),
        THAT_ASSEMBLY, SEND(ASSEMBLY, "get_ManifestModule()"), SEND(MODULE, "get_ModuleVersionId()"), SET(ID),
        THAT_ASSEMBLY, {IL_LDLOCA, METADATA}, {IL_LDLOCA, SIZE},
        CALL("System.Reflection.Metadata.AssemblyExtensions", "TryGetRawMetadata(" ASSEMBLY ", ref byte*, ref int)"),
        GO(BRFALSE, NEXT_ASSEMBLY),
        FIRST_RECORD(layout.assemblies),
        LABEL(BUILDS), GET(RECORD), INT(layout.gates), IN_TABLE, GO(BGE_UN, NEXT_ASSEMBLY),
        HALF_OF_ID(0), HALF_OF_RECORD(0), GO(BNE_UN, OTHER_BUILD),
        HALF_OF_ID(1), HALF_OF_RECORD(1), GO(BNE_UN, OTHER_BUILD),
        GET(SIZE), WORD(assembly_record, metadata_size), GO(BNE_UN, OTHER_BUILD),
        GET(METADATA), WORD(assembly_record, stamp_offset), DO(ADD), DO(LDIND_I4),
        WORD(assembly_record, unstamped), GO(BEQ, OTHER_BUILD),
        GET(RECORD), INT(1), DO(STIND_I4),
        GET(HORIZON), WORD(assembly_record, horizon), GO(BGE, OTHER_BUILD),
        WORD(assembly_record, horizon), SET(HORIZON),
        LABEL(OTHER_BUILD), NEXT_RECORD(assembly_record), GO(BR, BUILDS),
        LABEL(NEXT_ASSEMBLY), GET(INDEX), PLUS(1), SET(INDEX), GO(BR, ASSEMBLIES),
        LABEL(LOOKED), GET(ALL), CALL("System.Array", "Clear(System.Array)"),
        FIRST_RECORD(layout.gates),
        LABEL(GATES), GET(RECORD), INT(layout.steps), IN_TABLE, GO(BGE_UN, STEPS),
        GET(RECORD),
        WORD(gate_record, first), IN_TABLE, DO(LDIND_I4),
        WORD(gate_record, second), IN_TABLE, DO(LDIND_I4), DO(AND), DO(STIND_I4),
        NEXT_RECORD(gate_record), GO(BR, GATES));
}

/* A step that is taken gets the gate that never opens. The runtime resolves its signature as for
 * slot 0 of a dictionary, which it stores nowhere; any class serves as the context. What a new
 * assembly lets through is needed soonest, so the steps then start again. */
static void put_steps(struct assembler *assembler)
{
    ASM_PUT(assembler,
        LABEL(STEPS), GET(RECORD), GET(HORIZON), IN_TABLE, GO(BGE_UN, WAIT),
        WORD(step_record, gate), IN_TABLE, DO(LDIND_I4), GO(BRFALSE, NEXT_STEP),
        GET(RECORD), INT(0), DO(STIND_I4),
        INT(0), DO(CONV_I), {IL_LDTOKEN, 0, "System.String"},
        CALL("System.RuntimeTypeHandle", "ToIntPtr(System.RuntimeTypeHandle)"),
        WORD(step_record, signature), IN_TABLE, INT(0), GET(HOME),
        CALL(SERVICES "GenericsHelpers", "GenericHandleWorker(nint, nint, nint, uint, nint)"),
        SET(HANDLE),
        WORD(step_record, action), INT(STEP_PREPARES), GO(BLT, FOUND),
        WORD(step_record, action), INT(STEP_FILLS_SLOT), GO(BLT, PREPARE),
        THAT_METHOD, CALL("System.RuntimeMethodHandle", "GetFunctionPointer(" METHOD ")"), DO(POP),
        LABEL(PREPARE), THAT_METHOD, CALL(SERVICES "RuntimeHelpers", "CompileMethod(" METHOD ")"),
        LABEL(FOUND), GET(LOADED), CALL(SIGNAL, "get_IsSet()"), GO(BRTRUE, LOOK),
        LABEL(NEXT_STEP), NEXT_RECORD(step_record), GO(BR, STEPS));
}

static void put_waiting(struct assembler *assembler)
{
    ASM_PUT(assembler,
        LABEL(WAIT), GET(LOADED), INT(IDLE_MS), CALL(SIGNAL, "Wait(int)"), GO(BRTRUE, LOOK),
        CALL(DOMAIN, "get_CurrentDomain()"), GET(ON_LOAD), CALL(DOMAIN, "remove_AssemblyLoad(" HANDLER ")"),
        GET(TABLE), CALL(MARSHAL, "FreeHGlobal(nint)"), DO(RET));
}
/* clang-format on */

bool ahead_thread_find_carriers(struct ahead_thread *thread, const struct assembly *core)
{
    /* Public, so that they outlast servicing, and of no use to anyone as type arguments. */
    static const char *const ARGUMENTS[THREAD_PARTS] = {
        SERVICES "YieldAwaitable", "System.ModuleHandle",
        "System.Runtime.InteropServices.ArrayWithOffset"};
    const struct type *owner = core_type_named(core, SERVICES "Unsafe");
    const struct method *generic = owner ? method_find(owner, "SkipInit", NULL) : NULL;
    for (int part = 0; part < THREAD_PARTS; part++) {
        const struct type *argument = core_type_named(core, ARGUMENTS[part]);
        if (!generic || !argument)
            return false;
        thread->carriers[part] =
            method_instance(generic, owner, type_list_of(core->system, &argument, 1));
    }
    return true;
}

bool ahead_thread_is_carried_by(const struct ahead_thread *thread, const struct method *method)
{
    for (int part = 0; part < THREAD_PARTS; part++) {
        if (method == thread->carriers[part])
            return true;
    }
    return false;
}

bool ahead_thread_build(struct ahead_thread *thread, struct schedule_layout layout,
                        const struct type *home)
{
    struct assembler assembler = {assembly_core(home->system)};
    assembler_begin(&assembler, "netpgo.ahead");
    thread->table_token = builder_user_string(&assembler.builder, "the table");
    add_start(&assembler);
    add_guard(&assembler);
    put_setting_up(&assembler, emit_type(&assembler.emitter, home), thread->table_token);
    put_looking(&assembler, layout);
    put_steps(&assembler);
    put_waiting(&assembler);
    assembler_end_method(&assembler, "Work", WORK_LOCALS);
    if (!assembler_finish(&assembler, &thread->bytes))
        return false;
    npgo_error_free(metadata_over(buffer_bytes(&thread->bytes), "netpgo.ahead.dll", &thread->file));
    thread->assembly = thread->file ? assembly_bind(home->system, thread->file) : NULL;
    for (int part = 0; thread->assembly && part < THREAD_PARTS; part++)
        thread->bodies[part] =
            resolve_method(thread->assembly, token_of(TABLE_METHOD_DEF, part + 1), NULL);
    return thread->assembly;
}

struct need ahead_thread_renamed(const struct ahead_thread *thread, struct need need)
{
    for (int part = 0; part < THREAD_PARTS; part++) {
        if (need_method(&need) == thread->bodies[part])
            need.method = thread->carriers[part];
    }
    return need;
}

bool ahead_thread_needs_table(const struct ahead_thread *thread, const struct need *need)
{
    return need->kind == NEED_STRING && need->number == thread->table_token &&
           need->scope == thread->assembly && thread->assembly;
}

void ahead_thread_free(struct ahead_thread *thread)
{
    if (thread->file)
        metadata_close(thread->file);
    buffer_free(&thread->bytes);
}
