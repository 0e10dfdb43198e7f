// Leans on each thing that changes between the two builds of Library.cs, a method for each.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using Library;

class Mine : Base
{
    public byte Own = 9;
    public Grows Inner = new(4);
    public int After = 11;
}

struct Holder
{
    public Wide Kind;
    public int After;
}

record struct Point(int X, double Y);

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Pass<T>(T value) => value;

    static string Inherits(Mine mine) => $"{mine} {mine.Own} {mine.Visible} {mine.Inner.Seed} {mine.After}";
    static string Copies() => Pass(new Grows(5)) is var grown ? $"{grown.Seed} {grown.Text}" : "";
    static string Passes() => $"{Pass(new Retyped(20, 22)).Sum}";
    static string Widens() => Pass(new Holder { Kind = Settings.Widest, After = 6 }) is var held ? $"{(object)held.Kind} {held.After}" : "";
    static string Dispatches() => Base.Make().Name();
    static string DispatchesGeneric() => Base.Make().Show(1.5);
    static string Calls() => $"{Settings.Answer()}";
    static string Initializes() => $"{Late<Point>.Echo(new Point(1, 2))}";
    static string InitializesSooner() => $"{Relaxed<Point>.Echo(new Point(1, 2))}";
    static string ReadsStatics() => Box<Point>.Shared + Box<string>.Shared;
    static string Collects() => string.Join(",", new List<Grows> { new(1), new(2) }.Select(each => each.Seed + each.Text));
    static string StandsAlone() => string.Join(",", new List<Point> { new(3, 4), new(1, 2) }.OrderBy(point => point.X));

    static string Overrides()
    {
        var counter = new Counter();
        return $"{counter.ToString()} {counter.Count}";
    }

    static string Instantiates()
    {
        var box = new Box<Point>(new Point(7, 8));
        return $"{box.Describe()} {box.Value} {box.Use()} {box.Use()} {box.Uses}";
    }

    static string Shares()
    {
        Settings.Level = 1;
        var other = new Thread(() => Settings.Level = 2);
        other.Start();
        other.Join();
        return $"{Settings.Level}";
    }

    static void Main()
    {
        Func<string>[] all =
        [
            () => Inherits(new Mine()), Copies, Passes, Widens, Dispatches, DispatchesGeneric, Calls,
            Initializes, InitializesSooner, ReadsStatics, Collects, StandsAlone, Overrides, Instantiates,
            Shares, Inside.Use,
        ];
        foreach (Func<string> each in all)
            Console.WriteLine(each());
    }
}
