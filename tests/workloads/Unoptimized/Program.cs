// What code may count on in a Debug build, or under NoOptimization.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Caller() => new StackFrame(1).GetMethod()!.Name;

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static string MarkedFrame() => Caller();

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static bool MarkedLocal()
    {
        var held = new object();
        var weak = new WeakReference(held);
        GC.Collect();
        return weak.IsAlive;
    }

    static string PlainFrame() => Caller();

    static bool PlainLocal()
    {
        var held = new object();
        var weak = new WeakReference(held);
        GC.Collect();
        return weak.IsAlive;
    }

    static void Main() => Console.Write($"{MarkedFrame()} {MarkedLocal()} {PlainFrame()} {PlainLocal()}");
}
