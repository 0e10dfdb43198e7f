// Each construct that the compiler must get right, printing what it observes. The argument is the
// number of rounds.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    public static void Show(string name, object? value) => Console.WriteLine($"{name}: {value}");

    public static string Outcome<T>(Func<T> attempt)
    {
        try { return $"{attempt()}"; }
        catch (Exception failure) { return failure.GetType().Name; }
    }

    // Hides a value from both compilers, and gives the collector a chance to move things.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Opaque<T>(T value)
    {
        GC.KeepAlive(new object());
        return value;
    }

    static void Main(string[] arguments)
    {
        for (int rounds = arguments.Length > 0 ? int.Parse(arguments[0]) : 1; rounds > 0; rounds--)
        {
            Numbers.Run();
            Handlers.Run();
            Memory.Run();
            Dispatch.Run();
            Roots.Run();
        }
    }
}
