// Crosses the border with native code in each way that the compiler knows, and in some that it
// must leave to the runtime. The native code is the C library, and our own entry points.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

#if RAW
[assembly: DisableRuntimeMarshalling]
#endif

record struct Quotient(int Whole, int Rest);
record struct WideQuotient(long Whole, long Rest);
record struct Mixed(double Real, int Whole);
record struct Floats(float X, float Y, float Z);
record struct Large(long A, long B, long C, byte D);
record struct Flagged(bool Flag, short Number);

sealed class Handle : SafeHandle
{
    public Handle(nint value) : base(0, true) => SetHandle(value);
    public override bool IsInvalid => false;

    protected override bool ReleaseHandle()
    {
        Console.Write("[released]");
        return true;
    }
}

static unsafe class C
{
    [DllImport("c")] public static extern int abs(int number);
    [DllImport("c", EntryPoint = "abs")] public static extern sbyte AsSmall(int number);
    [DllImport("c", EntryPoint = "abs")] public static extern DayOfWeek AsEnum(DayOfWeek day);
    [DllImport("c", EntryPoint = "abs")] public static extern int OfBool(bool flag);
    [DllImport("c", EntryPoint = "abs")] public static extern bool AsBool(int number);
    [DllImport("c", EntryPoint = "abs")] [return: MarshalAs(UnmanagedType.U1)]
    public static extern bool AsByteBool(int number);
    [DllImport("c", EntryPoint = "abs", CharSet = CharSet.Unicode)]
    public static extern char AsCharacter(char character);
    [DllImport("c", EntryPoint = "abs"), SuppressGCTransition]
    public static extern int Suppressed(int number);
    [DllImport("c", EntryPoint = "abs")]
    [UnmanagedCallConv(CallConvs = [typeof(CallConvCdecl), typeof(CallConvSuppressGCTransition)])]
    public static extern int SuppressedByConvention(int number);
    [DllImport("c", EntryPoint = "memset"), SuppressGCTransition]
    public static extern nint SuppressedFill(nint start, int value, nint size);
    [DllImport("c", EntryPoint = "llabs")] public static extern long OfArray(byte[]? bytes);
    [DllImport("c", EntryPoint = "llabs")] public static extern long OfPointer(Flagged* flagged);
    [DllImport("c", EntryPoint = "llabs")] public static extern long OfHandle(Handle handle);
    [DllImport("c", EntryPoint = "llabs")] public static extern long OfHandles(Handle first, Handle second);
    [DllImport("c")] public static extern Quotient div(int top, int bottom);
    [DllImport("c")] public static extern WideQuotient lldiv(long top, long bottom);
    [DllImport("c")] public static extern double ldexp(double fraction, int exponent);
    [DllImport("c")] public static extern double frexp(double number, out int exponent);
    [DllImport("c")] public static extern nint memcpy(ref Mixed to, in Mixed from, nint size);
    [DllImport("c")]
    public static extern void qsort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("c", EntryPoint = "qsort")]
    public static extern void SortArray(int[] items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("c")]
    public static extern int* bsearch(Handle key, ref int items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("c", SetLastError = true)] public static extern int close(int file);
    [DllImport("kernel32", SetLastError = true)] public static extern int CloseHandle(nint handle);
    [DllImport("c", EntryPoint = "abs", SetLastError = true)] public static extern int Succeeds(int number);
    [DllImport("absent")] public static extern void InNoLibrary();
    [DllImport("absent"), SuppressGCTransition] public static extern void SuppressedInNoLibrary();
    [DllImport("c")] public static extern void NoSuchFunction(Handle first, Handle second);
}

static class Left
{
    [DllImport("c")] public static extern nint strlen(string text);
    [DllImport("c", EntryPoint = "llabs")] public static extern long OfWide(Int128 number);
    [DllImport("c", EntryPoint = "abs")] public static extern int OfNullable(int? number);
    [DllImport("c", EntryPoint = "abs", PreserveSig = false)] public static extern void Checked(int result);
}

static class Initialized
{
    static Initialized() => Console.Write("[class constructor]");
    [DllImport("late")] public static extern int abs(int number);
}

static class InitializedWithoutTransition
{
    static InitializedWithoutTransition() => Console.Write("[class constructor]");
    [DllImport("late"), SuppressGCTransition] public static extern int labs(int number);
}

static unsafe class Entries
{
    const MethodImplOptions Jitted = MethodImplOptions.AggressiveOptimization;

    [UnmanagedCallersOnly]
    public static int Compare(int* a, int* b)
    {
        Program.Churn();
        return a->CompareTo(*b);
    }

    [UnmanagedCallersOnly]
    public static int Trace(int* a, int* b)
    {
        Console.Write(Program.Frames(new StackTrace()));
        return 0;
    }

    static Large Combine(sbyte a, float b, Mixed c, Floats d, Large e, long f, long g, long h, ushort i, double j)
    {
        Program.Churn();
        Console.Write($"{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} ");
        return e with { A = f + g + h };
    }

    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)])]
    public static Large Many(sbyte a, float b, Mixed c, Floats d, Large e, long f, long g, long h, ushort i, double j) =>
        Combine(a, b, c, d, e, f, g, h, i, j);

    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)]), MethodImpl(Jitted)]
    public static Large JittedMany(sbyte a, float b, Mixed c, Floats d, Large e, long f, long g, long h, ushort i, double j) =>
        Combine(a, b, c, d, e, f, g, h, i, j);

    [UnmanagedCallersOnly]
    public static Floats Catches(Floats floats)
    {
        try
        {
            throw new InvalidOperationException();
        }
        catch (InvalidOperationException)
        {
            return floats with { Y = -floats.Y };
        }
    }

    public static string Call(nint entry, Large[] large, string kept)
    {
        var call = (delegate* unmanaged[Cdecl]<sbyte, float, Mixed, Floats, Large, long, long, long, ushort, double, Large>)entry;
        return call(-1, 2.5f, new(3.5, 4), new(5, 6, 7), large[0], 12, 13, 14, 65535, 16.5) + kept;
    }

    [MethodImpl(Jitted)]
    public static string JittedCall(nint entry, Large[] large, string kept)
    {
        var call = (delegate* unmanaged[Cdecl]<sbyte, float, Mixed, Floats, Large, long, long, long, ushort, double, Large>)entry;
        return call(-1, 2.5f, new(3.5, 4), new(5, 6, 7), large[0], 12, 13, 14, 65535, 16.5) + kept;
    }

    public static Floats CallCatches() => ((delegate* unmanaged<Floats, Floats>)&Catches)(new(1, 2, 3));

    public static int CallSuppressed(nint entry) =>
        ((delegate* unmanaged[Cdecl, SuppressGCTransition]<int, int>)entry)(-8);
}

static unsafe class Program
{
    static readonly nint Library = NativeLibrary.Load(OperatingSystem.IsWindows() ? "ucrtbase" : "libc.so.6");
    static object? garbage;

    /// <summary>Moves whatever is young and not pinned.</summary>
    public static void Churn()
    {
        garbage = new byte[100];
        GC.Collect(0, GCCollectionMode.Forced, true, true);
    }

    public static string Frames(StackTrace trace) => string.Join(
        " < ", trace.GetFrames().Select(frame => frame.GetMethod()).Where(IsOurs).Select(method => method!.Name).Distinct());

    static bool IsOurs(MethodBase? method) => method?.Module == typeof(Program).Module;

    static nint Resolve(string name, Assembly assembly, DllImportSearchPath? path)
    {
        if (name == "late")
            Console.Write("[resolver]");
        Churn();
        return name is "c" or "late" ? Library : 0;
    }

    static void Show(Func<object> way, [CallerArgumentExpression(nameof(way))] string name = "")
    {
        Console.Write($"{name.Split('\n')[0].Trim()}: ");
        try
        {
            Console.WriteLine(way());
        }
        catch (Exception exception)
        {
            Console.WriteLine($"{exception.GetType().Name} at {Frames(new StackTrace(exception))}");
        }
    }

    static void Do(Action way, [CallerArgumentExpression(nameof(way))] string name = "") =>
        Show(() => { way(); return "done"; }, name);

    /// <summary>Whether these stack traces show the DllImport depends on how the JIT calls it.</summary>
    static string Thrown(Action way)
    {
        try
        {
            way();
            return "nothing";
        }
        catch (Exception exception)
        {
            return exception.GetType().Name;
        }
    }

    static string Fresh(int number) => new((char)('a' + number), 3);

    /// <summary>It has more objects in hand than there are preserved registers.</summary>
    static string SortWithObjectsInRegisters()
    {
        string a = Fresh(0), b = Fresh(1), c = Fresh(2), d = Fresh(3), e = Fresh(4), f = Fresh(5);
        string g = Fresh(6), h = Fresh(7), i = Fresh(8), j = Fresh(9), k = Fresh(10);
        int* items = stackalloc int[] { 3, 1, 2 };
        C.qsort(items, 3, sizeof(int), &Entries.Compare);
        return $"{a}{b}{c}{d}{e}{f}{g}{h}{i}{j}{k}{items[0]}{items[1]}{items[2]}";
    }

    static string SortArray()
    {
        int[] items = [5, 3, 9, 1, 7];
        C.SortArray(items, items.Length, sizeof(int), &Entries.Compare);
        return string.Join(',', items);
    }

    static int Search()
    {
        int key = 5;
        int[] items = [1, 3, 5, 7];
        using var handle = new Handle((nint)(&key));
        return C.bsearch(handle, ref items[0], items.Length, sizeof(int), &Entries.Compare) == null ? 0 : 1;
    }

    static void TraceFromCallback()
    {
        int* items = stackalloc int[2];
        C.qsort(items, 2, sizeof(int), &Entries.Trace);
    }

    static string Errors()
    {
        _ = OperatingSystem.IsWindows() ? C.CloseHandle(0) : C.close(-1);
        int failed = Marshal.GetLastPInvokeError();
        Marshal.SetLastSystemError(5);
        C.Succeeds(0);
        return $"{failed} {Marshal.GetLastPInvokeError()}";
    }

    static void PassHandles(bool closed)
    {
        using Handle first = new(1), second = new(2);
        if (closed)
        {
            second.Dispose();
            C.OfHandles(first, second);
        }
        C.NoSuchFunction(first, second);
    }

    static string CrossBothWays()
    {
        delegate* unmanaged[Cdecl]<sbyte, float, Mixed, Floats, Large, long, long, long, ushort, double, Large>
            compiled = &Entries.Many, jitted = &Entries.JittedMany;
        return Entries.Call((nint)compiled, [new(8, 9, 10, 11)], Fresh(0))
            + Entries.Call((nint)jitted, [new(8, 9, 10, 11)], Fresh(1))
            + Entries.JittedCall((nint)compiled, [new(8, 9, 10, 11)], Fresh(2));
    }

    static long CrossWhileAnotherThreadCollects()
    {
        bool done = false;
        var collector = new Thread(() =>
        {
            for (int turn = 0; turn < 200; turn++, Thread.Sleep(0))
                Churn();
            Volatile.Write(ref done, true);
        });
        collector.Start();
        long faults = 0;
        for (int turn = 0; !Volatile.Read(ref done); turn++)
        {
            string kept = Fresh(turn % 20);
            faults += C.abs(-turn) - C.Suppressed(turn) + C.div(turn, 1).Rest + (kept == Fresh(turn % 20) ? 0 : 1);
        }
        return faults;
    }

    // All but a millionth of the loop is native code that cannot be stopped, so each collection
    // waits for the thread to ask.
    static int FillWhileAnotherThreadCollects(bool byPointer)
    {
        const int Size = 32 << 20;
        var fill = (delegate* unmanaged[Cdecl, SuppressGCTransition]<nint, int, nint, nint>)
            NativeLibrary.GetExport(Library, "memset");
        nint start = C.SuppressedFill(Marshal.AllocHGlobal(Size), 0, Size);
        int collections = 0;
        new Thread(() =>
        {
            for (; collections < 20; Thread.Sleep(1), Interlocked.Increment(ref collections))
                GC.Collect(0);
        }).Start();
        while (Volatile.Read(ref collections) < 20)
            _ = byPointer ? fill(start, 1, Size) : C.SuppressedFill(start, 1, Size);
        Marshal.FreeHGlobal(start);
        return collections;
    }

    static void Main(string[] arguments)
    {
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly, Resolve);
        Show(() => (C.abs(-3), C.AsSmall(0x1FF), C.AsEnum(DayOfWeek.Friday), C.AsCharacter('\u20ac')));
        Show(() => (C.OfBool(true), C.OfBool(false), C.AsBool(0x100), C.AsBool(0), C.AsByteBool(0x100)));
        Show(() => (C.OfBool(Unsafe.BitCast<byte, bool>(2)), Unsafe.BitCast<bool, byte>(C.AsByteBool(2))));
        Show(() => (C.Suppressed(-4), C.SuppressedByConvention(-5), C.OfPointer((Flagged*)6)));
        Show(() => (C.div(17, 5), C.lldiv(1L << 40, 1000), C.ldexp(1.5, 4)));
        Show(() => (C.frexp(48, out int exponent), exponent));
        Show(() => (C.OfArray(null), C.OfArray([]) != 0));
        Show(() => { Mixed to = default; C.memcpy(ref to, new Mixed(1.5, 2), sizeof(Mixed)); return to; });
        Show(() => { using var handle = new Handle(77); return C.OfHandle(handle); });
        Show(() => Thrown(() => C.OfHandle(null!)));
        Show(SortWithObjectsInRegisters);
        Show(SortArray);
        Show(() => Search());
        Do(TraceFromCallback);
        Show(Errors);
        Show(() => Thrown(() => PassHandles(closed: true)));
        Show(() => Initialized.abs(-1));
        Show(() => InitializedWithoutTransition.labs(1));
        Show(() => new Func<int, int>(C.abs)(-6));
        Show(() => typeof(C).GetMethod("div")!.Invoke(null, [9, 2])!);
        Show(CrossBothWays);
        Show(() => Entries.CallCatches());
        Show(() => Entries.CallSuppressed(NativeLibrary.GetExport(Library, "abs")));
        Show(() => Left.strlen("four"));
        Show(() => CrossWhileAnotherThreadCollects());
        Show(() => (FillWhileAnotherThreadCollects(false), FillWhileAnotherThreadCollects(true)));
        if (arguments is ["without faults"])
            return;
        Do(() => C.InNoLibrary());
        Do(() => C.InNoLibrary());
        Show(() => Thrown(() => C.SuppressedInNoLibrary()));
        Do(() => PassHandles(closed: false));
        Show(() => Thrown(() => C.NoSuchFunction(null!, null!)));
        Show(() => Thrown(() => Marshal.Prelink(typeof(C).GetMethod(nameof(C.InNoLibrary))!)));
        Show(() => Left.OfWide(1));
        Show(() => Left.OfNullable(1));
        Do(() => Left.Checked(int.MinValue));
    }
}
