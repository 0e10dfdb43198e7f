// Each class names one leaf, in one way. Preparing its Run too early would load that leaf.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Hub;

public class ByBase : Based.Thing { public static int Run() => 1; }
public class ByInterface : Marked.IMark { public static int Run() => 2; }
public class ByField { public Held.Pair Pair; public static int Run() => 3; }
public class ByStaticField { public static Kept.Pair Pair; public static int Run() => 4; }
public class ByArgument : List<Listed.Thing> { public static int Run() => 5; }
public class ByOverride : Middle { public override int Take(Overridden.Thing? thing) => 1; public static int Run() => 6; }
public class ByExplicit : IMiddle { int IMiddle.Take(Implemented.Thing? thing) => 1; public static int Run() => 7; }
public class ByConstraint { public static void Use<T>() where T : Required.IMark { } public static int Run() => 8; }
public class ByBody { public static int Run() => new Made.Thing().Size(); }
public class ByExactType { public static int Run() => new Dictionary<string, Exact.Thing>().Count; }
public class ByInitializer { public static int Run() => new Initialized.Thing().Size(); }
public class ByHandler { public static int Run() => new Resolved.Thing().Size() + Resolved.Precise.Value(); }

public class ByInlining
{
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static int Run() => Small.Make();
}

public class ByConstructors
{
    static class Strict { static Strict() => Say("strict"); public static int Value() => 1; }
    static class Relaxed { public static readonly int Value = Say("relaxed"); }
    class Virtual { static Virtual() => Say("virtual"); public override string ToString() => "four"; }
    static int Say(string what) { Console.Write($"[{what} {Environment.CurrentManagedThreadId}]"); return 2; }
    public static int Run() => Strict.Value() + Relaxed.Value + new Virtual().ToString().Length;
}

public class ByImport
{
    [DllImport("nowhere")] static extern int abs(int number);

    public static int Run()
    {
        NativeLibrary.SetDllImportResolver(typeof(ByImport).Assembly, (_, _, _) =>
        {
            Console.Write($"[native {Environment.CurrentManagedThreadId}]");
            return NativeLibrary.Load(OperatingSystem.IsWindows() ? "msvcrt" : "libc.so.6");
        });
        System.Threading.Thread.Sleep(1);
        return Call();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Call() => abs(-9);
}

// Nothing stands in the way of these.
public class Free { public static int Run() => new Derived().ToString().Length; class Derived { public override string ToString() => "free"; } }
