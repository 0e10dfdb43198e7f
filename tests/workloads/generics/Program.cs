// One method of every shape that a profile has to spell. Each is kept from being inlined, so that
// the runtime reports it. Whatever is named Never... must stay out of a profile.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Shapes;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Generics;

struct Meter : IMeasure, IZero<Meter>
{
    public double Value;
    [MethodImpl(NoInlining)] public double Measure() => Value;
    [MethodImpl(NoInlining)] public static Meter Zero() => default;
}

struct OnlyAnArgument { }

enum Colour : short { Red }

interface IMeasure
{
    double Measure();
    [MethodImpl(NoInlining)] string Describe<T>(T unit) => $"{Measure()} {unit}";
}

interface IZero<T> where T : IZero<T>
{
    static abstract T Zero();
}

struct Box<T>
{
    public T Item;
    [MethodImpl(NoInlining)] public readonly T Get() => Item;
}

class Outer<T>
{
    public static readonly List<T> Seen = new();

    [MethodImpl(NoInlining)] public virtual int Visit<U>(U item) => Seen.Count;
    [MethodImpl(NoInlining)] public static string Name() => typeof(T).Name;
    [MethodImpl(NoInlining)] public static void NeverOnAGenericType() { }

    public enum Mode { On }

    public class Inner<U>
    {
        [MethodImpl(NoInlining)] public (T, U, V) Join<V>(T t, U u, V v) => (t, u, v);

        public struct Innermost
        {
            [MethodImpl(NoInlining)] public readonly int Depth() => 3;
        }
    }
}

class Settings
{
    public int Level { [MethodImpl(NoInlining)] get; [MethodImpl(NoInlining)] init; }
    [MethodImpl(NoInlining)] public virtual ref readonly int First(in int value) => ref value;
}

class Größe
{
    [MethodImpl(NoInlining)] public static int 測る() => 1;
}

static unsafe class Signatures
{
    [MethodImpl(NoInlining)] public static int Overload(int value) => value;
    [MethodImpl(NoInlining)] public static int Overload(string value) => value.Length;
    [MethodImpl(NoInlining)] public static int Overload(ref long value) => (int)value;
    [MethodImpl(NoInlining)] public static int Overload(int[,] grid) => grid.Length;
    [MethodImpl(NoInlining)] public static int Overload(int[][] rows) => rows.Length;
    [MethodImpl(NoInlining)] public static int Overload(byte** bytes, void* any) => 0;
    [MethodImpl(NoInlining)] public static int Overload(nint a, nuint b, char c, sbyte d) => c;
    [MethodImpl(NoInlining)] public static int Overload(delegate*<int, int> call) => call(1);
    [MethodImpl(NoInlining)] public static int Overload(delegate* unmanaged[Cdecl]<void> call) => 0;
    [MethodImpl(NoInlining)] public static int Overload(Outer<int>.Mode mode) => 0;
    [MethodImpl(NoInlining)] public static int Overload(TypedReference reference) => 0;
    // Forwarded from System.Runtime and System.Collections to where they are defined.
    [MethodImpl(NoInlining)] public static int Overload(Guid id, List<Uri> links) => links.Count;
    [MethodImpl(NoInlining)] public static int Overload(decimal never) => 0;

    public static int CallAll()
    {
        long wide = 1;
        return Overload(1) + Overload("a") + Overload(ref wide) + Overload(new int[1, 1])
            + Overload(new int[1][]) + Overload((byte**)null, null) + Overload(0, 0, 'c', 0)
            + Overload((delegate*<int, int>)&Overload)
            + Overload((delegate* unmanaged[Cdecl]<void>)null) + Overload(Outer<int>.Mode.On)
            + Overload(__makeref(wide)) + Overload(Guid.Empty, new List<Uri>())
            + Program.Size<Box<int*[]>>() + Outer<Box<int*[]>>.Name().Length;
    }
}

static class Program
{
    [MethodImpl(NoInlining)] public static int Size<T>() => Unsafe.SizeOf<T>();
    [MethodImpl(NoInlining)] static T ZeroOf<T>() where T : IZero<T> => T.Zero();
    [MethodImpl(NoInlining)] static void NeverCalled() { }
    [MethodImpl(NoInlining)] static void NeverGeneric<T>() { }

    static int Instantiations() =>
        Size<int>() + Size<string>() + Size<Meter>() + Size<OnlyAnArgument>() + Size<Colour>()
        + Size<Point>() + Size<Corner?>() + Size<Box<string>>() + Size<Box<Box<Meter>>>()
        + Size<(int, string, Meter)>() + Size<Outer<long>.Mode>() + Size<int[,]>()
        + new Box<int> { Item = 1 }.Get() + new Box<string> { Item = "a" }.Get().Length
        + new Outer<Meter>().Visit(1L) + new Outer<object>().Visit("a") + Outer<Point>.Name().Length
        + new Outer<int>.Inner<string>().Join(1, "a", 2.0).Item1
        + default(Outer<byte>.Inner<Meter>.Innermost).Depth()
        + ((IMeasure)ZeroOf<Meter>()).Describe(Colour.Red).Length
        + new Pair<Meter, int>(default, 1).Swap().First()
        + Geometry.Pick(new Point(), new Point(), true).X + Geometry.Area(2) + Geometry.Area(2, 3);

    static async Task<int> Collections()
    {
        await Task.Yield();
        var meters = Enumerable.Range(0, 20).Select(i => new Meter { Value = i }).ToList();
        var byPlace = new ConcurrentDictionary<Corner, List<Meter>> { [Corner.North] = meters };
        var sorted = new SortedDictionary<long, Point> { [1] = new() };
        return byPlace[Corner.North].OrderBy(meter => -meter.Value)
            .GroupBy(meter => (int)meter.Value % 3).ToDictionary(group => group.Key).Count
            + sorted.Count;
    }

    static void Main()
    {
        int level = new Settings { Level = 1 }.Level;
        int total = Instantiations() + Signatures.CallAll() + new Settings().First(in level);
        Expression<Func<int, int>> madeAtRunTime = value => value + 1;
        total += Collections().Result + madeAtRunTime.Compile()(1);
        if (total < 0)
        {
            NeverCalled();
            NeverGeneric<Meter>();
            Outer<Meter>.NeverOnAGenericType();
        }
        Environment.ExitCode = Größe.測る() - 1;
    }
}
