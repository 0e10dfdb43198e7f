// Known loop counts, receivers and hot spots. With "spin", it runs long enough to be sampled.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Counted;

interface IShape
{
    int Area();
}

class Square : IShape
{
    public int Area() => 4;
}

class Circle : IShape
{
    public int Area() => 3;
}

struct Point
{
    public int X;
}

class Box<T>
{
    T? item;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public T? Swap(T next, ref int swaps)
    {
        (T? last, item) = (item, next);
        swaps++;
        return last;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void NeverCleared() => item = default;
}

static class Outer
{
    public static class Middle
    {
        public static class Inner
        {
            [MethodImpl(MethodImplOptions.NoInlining)]
            public static int Deep(in Point point, int[,] grid, KeyValuePair<string, short> pair) =>
                point.X + grid.Length + pair.Value;
        }
    }
}

static class Program
{
    static int sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Cold(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Cold(string text) => text.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int NeverCalled() => sink * 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Echo<T>(T value) => value;

    // Called with 700: the first arm runs 100 times and the second 600.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Branches(int rounds)
    {
        for (int i = 0; i < rounds; i++)
        {
            if (i % 7 == 0)
                sink += Cold(i);
            else
                sink ^= i;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Measure(IShape shape) => shape.Area();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apply(Func<int> function) => function();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Same(ReadOnlySpan<byte> left, ReadOnlySpan<byte> right) => left.SequenceEqual(right);

    // One call, and so many rounds that the runtime uses OSR.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LongLoop()
    {
        for (int i = 0; i < 1_000_000; i++)
            sink += i;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Hot(int seed)
    {
        for (int i = 0; i < 5_000_000; i++)
            seed = seed * 31 + i;
        return seed;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin()
    {
        for (Stopwatch clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 400;)
            sink = Hot(sink);
    }

    static void Main(string[] args)
    {
        Branches(700);
        for (int i = 0; i < 20; i++)
            sink += Measure(i < 15 ? new Square() : new Circle()) + Apply(new Square().Area);
        Same(new byte[24], new byte[24]);
        new Box<Point>().Swap(Echo(new Point { X = Cold("text") }), ref sink);
        new Box<string>().Swap(Echo("text"), ref sink);
        sink += Outer.Middle.Inner.Deep(default, new int[1, 2], default);
        LongLoop();
        if (args is ["spin"])
            Spin();
        if (args is ["wait"])
        {
            Console.WriteLine("waiting");
            Console.ReadLine();
        }
        if (args.Length > 9)
            sink = NeverCalled();
    }
}
