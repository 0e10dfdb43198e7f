// Is built under many names, so that each way of naming it has an assembly of its own to load.
using System;

namespace NAME;

public class Thing { public virtual int Size() => 1; }
public struct Pair { public int X, Y; }
public interface IMark;

public static class Precise
{
    static Precise() => Console.Write($"[precise {Environment.CurrentManagedThreadId}]");
    public static int Value() => 4;
}

#if Initialized
static class Module
{
    [System.Runtime.CompilerServices.ModuleInitializer]
    internal static void Initialize() => Console.Write($"[module {Environment.CurrentManagedThreadId}]");
}
#endif
