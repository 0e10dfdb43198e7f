// A dependency that says when its initializers run.
using System;

public class Thing
{
    public static int Count;
    public int Size = 1;
    public static void Work() => Console.Write("[work]");
    public static int Small() => 3;
}

public static class Precise
{
    static Precise() => Console.Write("[precise]");
    public static int Small() => 4;
}

public static class Relaxed
{
    static readonly int Value = Say();
    static int Say() { Console.Write("[relaxed]"); return 5; }
    public static int Small() => Value;
}

public struct Pair { public int X, Y; }
public interface IWork { void Work(); }
public class Trouble : Exception;

#if INITIALIZER
static class Module
{
    [System.Runtime.CompilerServices.ModuleInitializer]
    internal static void Initialize() => Console.Write("[module]");
}
#endif
