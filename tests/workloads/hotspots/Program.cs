// Spends its time in known ways, for tests of samples.
//   split   three parts in the ratio 6 : 3 : 1 that reach safe points equally often, beside a sleeper
//   copy    arithmetic without safe points, and a short copy that ends in a GC poll
//   events  a collection, exceptions, deep recursion, and events of its own
//   KIND ROUNDS   a fixed amount of `copy`, or of the work in Known.cs
using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    static ulong state = 1;

    static void Main(string[] args)
    {
        new Thread(Sleeper) { IsBackground = true }.Start();
        TimeSpan length = TimeSpan.FromSeconds(args[0] == "split" ? 2 : 1);
        TimeSpan before = Process.GetCurrentProcess().TotalProcessorTime;
        if (args.Length > 1 && args[0] == "copy")
            for (int round = int.Parse(args[1]); round > 0; round--)
                Mixed(new object[8], new object[8]);
        else if (args.Length > 1)
            Known.Run(args[0], int.Parse(args[1]));
        else if (args[0] == "events")
            Events();
        else
            for (Stopwatch clock = Stopwatch.StartNew(); clock.Elapsed < length;)
                if (args[0] == "split")
                    Split();
                else
                    Mixed(new object[8], new object[8]);
        Console.WriteLine($"seconds {(Process.GetCurrentProcess().TotalProcessorTime - before).TotalSeconds:F3}");
    }

    static void Sleeper() => Thread.Sleep(Timeout.Infinite);

    // A loop without calls can be stopped at any instruction. Lengths vary, so that no part keeps
    // step with the sampler, and are long beside the time that stopping a thread takes.
    static void Split()
    {
        int unit = 500_000 + (int)(state >> 45);
        Large(6 * unit);
        Medium(3 * unit);
        Small(unit);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Step(ulong value) => (value ^ value >> 29) * 0xBF58476D1CE4E5B9 + 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Work(int steps)
    {
        ulong value = state;
        for (int i = 0; i < steps; i++)
            value = Step(value);
        state = value;
    }

    [MethodImpl(Apart)] static void Large(int steps) => Work(steps);
    [MethodImpl(Apart)] static void Medium(int steps) => Work(steps);
    [MethodImpl(Apart)] static void Small(int steps) => Work(steps);

    [MethodImpl(Apart)]
    static void Mixed(object[] from, object[] to)
    {
        for (int i = 0; i < 10_000; i++)
        {
            Arithmetic();
            Copy(from, to);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Steps(ulong value) => Step(Step(Step(Step(Step(Step(Step(Step(value))))))));

    [MethodImpl(Apart)]
    static void Arithmetic() => state = Steps(Steps(Steps(Steps(Steps(Steps(Steps(Steps(state))))))));

    [MethodImpl(Apart)]
    static void Copy(object[] from, object[] to) => Array.Copy(from, to, from.Length);

    static void Events()
    {
        for (int i = 0; i < 3; i++)
        {
            Shop.Log.Sold($"item {i}", i);
            try { Throw(i); } catch (InvalidOperationException) { }
        }
        GC.Collect();
        Recurse(150);
    }

    [MethodImpl(Apart)]
    static void Throw(int number) => throw new InvalidOperationException($"failure {number}");

    [MethodImpl(Apart)]
    static int Recurse(int depth)
    {
        if (depth == 0)
            Large(100_000_000);
        return depth == 0 ? 0 : Recurse(depth - 1) + 1;
    }
}

[EventSource(Name = "Shop")]
sealed class Shop : EventSource
{
    public static readonly Shop Log = new();

    [Event(1)]
    public void Sold(string item, int price) => WriteEvent(1, item, price);
}
