// Code that needs no heap. It prints through libc, so the JIT and a native object can both run it.
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Threading;

static unsafe class Out
{
    [DllImport("libc")] static extern int putchar(int character);

    public static void Text(ReadOnlySpan<char> text)
    {
        foreach (char character in text)
            putchar(character);
    }

    static void Digits(ulong value)
    {
        if (value >= 10)
            Digits(value / 10);
        putchar('0' + (int)(value % 10));
    }

    public static void Line(string label, params ReadOnlySpan<long> values)
    {
        Text(label);
        foreach (long value in values)
        {
            Text(value < 0 ? " -" : " ");
            Digits(value < 0 ? 0 - (ulong)value : (ulong)value);
        }
        putchar('\n');
    }

    public static long Bits(double value) => BitConverter.DoubleToInt64Bits(value);
    // C libraries differ in the last place.
    public static long Near(double value) => (long)(value * 1e5);
    public static long Flag(bool value) => value ? 1 : 0;
}

interface IShape { double Area(); static abstract int Corners { get; } }
struct Square(double side) : IShape { public double Area() => side * side; public static int Corners => 4; }
struct Disc : IShape
{
    readonly float radius;
    public Disc() => radius = 2.5f;
    public double Area() => Math.PI * radius * radius;
    public static int Corners => 0;
}

record struct Pair<A, B>(A First, B Second);
struct Wide { public long A, B, C; public byte D; }
[InlineArray(8)] struct Eight { int first; }
unsafe struct Fixed { public fixed short Items[5]; }
enum Colour : byte { Red, Green = 200, Blue }
[Flags] enum Access : long { Read = 1, Write = 2, High = 1L << 40 }

ref struct Words(ReadOnlySpan<char> text)
{
    ReadOnlySpan<char> rest = text;
    public ReadOnlySpan<char> Current { get; private set; }
    public Words GetEnumerator() => this;
    public bool MoveNext()
    {
        rest = rest.TrimStart(' ');
        int end = rest.IndexOf(' ');
        Current = end < 0 ? rest : rest[..end];
        rest = rest[Current.Length..];
        return !Current.IsEmpty;
    }
}

static class Precise
{
    public static int Value;
    static Precise() { Out.Line("Precise starts", Value); Value = Cycle.Value + 1; }
    public static int Get() => Value;
}

static class Cycle
{
    public static int Value;
    static Cycle() { Value = Precise.Get() + 10; Out.Line("Cycle ends", Value); }
}

static class Counter<T> { public static long Count = Unsafe.SizeOf<T>(); public static T? Last; }

static class Tables
{
    public static readonly Wide Seed = new() { A = 1, B = -2, C = 3, D = 4 };
    public static readonly string Name = "tables";
    [ThreadStatic] public static Wide PerThread;
    public static int Loaded;
    public static ReadOnlySpan<int> Primes => [2, 3, 5, 7, 11, 13];
    public static ReadOnlySpan<double> Halves => [0.5, 0.25, 0.125];
    [ModuleInitializer] internal static void Load() => Loaded = 42;
}

static unsafe class Program
{
    static ulong state = 0x9E3779B97F4A7C15;
    static ulong Next() => state = BitOperations.RotateLeft(state * 6364136223846793005 + 1, 23);

    static void Bits()
    {
        for (int i = 0; i < 40; i++)
        {
            ulong x = Next() >> i;
            uint y = (uint)x;
            Out.Line("bits", BitOperations.PopCount(x), BitOperations.LeadingZeroCount(x),
                BitOperations.TrailingZeroCount(y), BitOperations.Log2(x), BitOperations.RotateRight(y, i),
                BitOperations.RoundUpToPowerOf2(y >> 1),
                (long)BinaryPrimitives.ReverseEndianness(x), Math.BigMul((long)x, -3L - i, out long low), low,
                Math.DivRem((int)y, i + 1).Remainder, Math.Clamp((int)y, -1000, 1000), Math.Abs((short)(y | 1)));
        }
    }

    static void Floats()
    {
        for (int i = 0; i < 20; i++)
        {
            double x = (long)Next() / 1e18;
            float f = (float)x;
            Out.Line("exact", Out.Bits(Math.Sqrt(Math.Abs(x))), Out.Bits(Math.Floor(x)), Out.Bits(Math.Ceiling(x)),
                Out.Bits(Math.Round(x)), Out.Bits(Math.Round(x, 2)), Out.Bits(Math.Truncate(x)), Out.Bits(x % 0.7),
                Out.Bits(Math.Max(x, f)), Out.Bits(MathF.Min(f, 1)), Out.Bits(Math.CopySign(2, x)),
                Out.Bits(Math.ScaleB(x, i)), Math.ILogB(x), Math.Sign(x), Out.Bits(f % 2), (int)(x * 1e9),
                Out.Bits((double)(Half)f), Out.Bits(Math.BitIncrement(x)));
            var (sine, cosine) = Math.SinCos(x);
            Out.Line("near", Out.Near(sine), Out.Near(cosine), Out.Near(Math.Exp(x / 4)), Out.Near(Math.Atan2(x, 2)),
                Out.Near(Math.Pow(1.1, x)), Out.Near(Math.Log(x * x)), Out.Near(Math.Cbrt(x)),
                Out.Near(MathF.Tanh(f) / 100), Out.Near(Math.FusedMultiplyAdd(x, x, 1)),
                Out.Near(double.Lerp(1, x, 0.25)), (long)(Math.ReciprocalSqrtEstimate(1e-4 / 110) / 100));
        }
    }

    static void Spans()
    {
        Span<int> numbers = stackalloc int[(int)(Next() % 7) + 30];
        foreach (ref int number in numbers)
            number = (int)(Next() % 50);
        Span<int> copy = stackalloc int[64];
        copy.Fill(-1);
        numbers.CopyTo(copy[3..]);
        copy[1..20].CopyTo(copy[2..]);
        numbers.Reverse();
        Out.Line("spans", numbers.Length, numbers[0], copy[5], copy[^1], numbers.IndexOf(numbers[9]),
            copy.LastIndexOf(-1), copy.IndexOfAnyExcept(-1), copy.Count(-1), Out.Flag(copy.Contains(99)),
            Out.Flag(copy.SequenceEqual(numbers)), copy.SequenceCompareTo(numbers), Tables.Primes.BinarySearch(11));
        copy.Clear();
        Span<byte> bytes = MemoryMarshal.AsBytes(copy);
        BinaryPrimitives.WriteInt64BigEndian(bytes[1..], -12345678901);
        Out.Line("bytes", copy[0], copy[1], BinaryPrimitives.ReadUInt16LittleEndian(bytes[5..]),
            MemoryMarshal.Read<Wide>(bytes).B, "key=value"u8.IndexOf("=v"u8));
        foreach (ReadOnlySpan<char> word in new Words("  the quick  fox "))
            Out.Line("word", word.Length, word[0], Out.Flag(word.StartsWith("qu")), Out.Flag(word is "fox"));
    }

    static T Sum<T>(ReadOnlySpan<T> values) where T : INumber<T>
    {
        T sum = T.Zero;
        foreach (T value in values)
            sum += T.Max(value, T.One);
        return sum;
    }

    static double Measure<T>(T shape) where T : IShape => shape.Area() + T.Corners;
    static T Make<T>() where T : new() => new T();
    static Pair<B, A> Swap<A, B>(Pair<A, B> pair) => new(pair.Second, pair.First);
    static int Kind<T>(T value) => value is int number ? number : typeof(T) == typeof(Colour) ? -1 : -2;

    static void Generics()
    {
        Out.Line("sums", Sum(Tables.Primes), Out.Bits(Sum(Tables.Halves)), Sum<byte>([200, 100, 0]),
            (long)Sum<Int128>([long.MaxValue, long.MaxValue, 5]), int.CreateSaturating(1e20));
        Out.Line("shapes", Out.Bits(Measure(new Square(3))), Out.Bits(Measure(Make<Disc>())), Make<Wide>().C);
        var swapped = Swap(Swap(Swap(new Pair<float, Pair<byte, long>>(1.5f, new(7, -9)))));
        Out.Line("pairs", swapped.First.First, swapped.First.Second, Out.Bits(swapped.Second),
            Swap(new Pair<string, int>("four", 4)).Second.Length, Kind(7), Kind(Colour.Blue), Kind(1.0));
        int? maybe = Next() % 2 == 0 ? null : 5;
        Out.Line("nullable", maybe ?? -1, (maybe + 1).GetValueOrDefault());
        UInt128 large = (UInt128)Next() * Next();
        Out.Line("large", (long)(large / 1000003 >> 50), (long)(large % 1000003), (long)(1.25m * 400 / 3));
        Vector3 crossed = Vector3.Cross(new(1, 2, 3), new(4, 5, 7));
        Out.Line("vectors", Out.Bits(crossed.X), Out.Bits(crossed.LengthSquared()),
            Vector128.Sum(Vector128.Create(1, 2, 3, 4) * 3));
    }

    static void Idioms(Access access, Colour colour, Pair<double, Pair<Colour, long>> pair)
    {
        Out.Line("flags", Out.Flag(access.HasFlag(Access.Write)), Out.Flag(access.HasFlag(Access.High)),
            Out.Flag(access.HasFlag(Access.Read | Access.Write)), Out.Flag(Colour.Blue.HasFlag(colour)));
        Out.Line("records", Out.Flag(pair == pair with { First = double.NaN }),
            Out.Flag(pair == pair with { Second = new(colour, 4) }), Out.Flag(pair.Second == new Pair<Colour, long>(colour, 3)),
            pair.GetHashCode(), Out.Flag((1, colour).Equals((1, Colour.Green))), (1, 2.5).CompareTo((1, 3.0)),
            Comparer<Colour>.Default.Compare(colour, Colour.Red));
    }

    static void Statics()
    {
        Out.Line("before", Tables.Loaded);
        Out.Line("precise", Precise.Get(), Cycle.Value, Precise.Get());
        Counter<Wide>.Count++;
        Counter<string>.Count += 10;
        Counter<object>.Count += 20;
        Counter<Wide>.Last = Tables.Seed;
        Tables.PerThread.C += 6;
        Out.Line(Tables.Name, Counter<Wide>.Count, Counter<byte>.Count, Counter<string>.Count,
            Counter<object>.Count, Counter<Wide>.Last.B, Tables.PerThread.C, Tables.PerThread.A,
            Out.Flag(ReferenceEquals(Tables.Name, "tables")), string.Empty.Length);
        Out.Line("atomic", Interlocked.Increment(ref Tables.Loaded), Interlocked.Add(ref Counter<byte>.Count, 9),
            Interlocked.CompareExchange(ref Tables.Loaded, 1, 43), Interlocked.Or(ref Tables.Loaded, 6),
            Volatile.Read(ref Tables.Loaded));
        Interlocked.MemoryBarrier();
    }

    [DllImport("libc")] static extern void qsort(void* items, nuint count, nuint size,
        delegate* unmanaged<int*, int*, int> compare);
    [DllImport("libc", EntryPoint = "isalpha")] static extern bool IsLetter(int character);
    [DllImport("libc")] static extern double frexp(double value, out int exponent);
    [DllImport("libc")] static extern Pair32 div(int top, int bottom);
    [DllImport("libc")] static extern Pair64 lldiv(long top, long bottom);
    [StructLayout(LayoutKind.Sequential)] struct Pair32 { public int Quotient, Remainder; }
    [StructLayout(LayoutKind.Sequential)] struct Pair64 { public long Quotient, Remainder; }

    [UnmanagedCallersOnly] static int Descending(int* a, int* b) => b->CompareTo(*a);
    [UnmanagedCallersOnly] static double Mix(int a, float b, Wide c, double d, short e, float f) => a + b * c.B - d / e + f;
    static int Twice(int value) => 2 * value;

    static void Pointers()
    {
        int* items = (int*)NativeMemory.AllocZeroed(9, sizeof(int));
        try
        {
            for (int i = 1; i < 9; i++)
                items[i] = (int)(Next() % 1000);
            qsort(items, 9, sizeof(int), &Descending);
            Out.Line("sorted", items[0], items[4], items[8]);
        }
        finally
        {
            NativeMemory.Free(items);
            Out.Line("freed");
        }
        delegate*<int, int> twice = &Twice;
        delegate*<double, double> floor = &Math.Floor;
        delegate* unmanaged<int, float, Wide, double, short, float, double> mix = &Mix;
        Out.Line("calls", twice(21), Out.Bits(floor(2.5)), Out.Bits(mix(1, 2.5f, Tables.Seed, 9, -4, 0.25f)),
            Out.Flag(IsLetter('x')), Out.Flag(IsLetter('1')), Out.Bits(frexp(48, out int exponent)), exponent,
            div(17, 5).Remainder, lldiv(-1L << 40, 7).Quotient);
        Eight eight = default;
        Fixed fixedItems = default;
        eight[7] = fixedItems.Items[4] = 11;
        Out.Line("buffers", Sum<int>(eight), fixedItems.Items[4]);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Unused() => 1;

    static int Main()
    {
        Statics();
        Bits();
        Floats();
        Spans();
        Generics();
        Idioms(Access.Write | Access.High, Colour.Green, new(double.NaN, new(Colour.Green, 3)));
        Pointers();
        return Tables.Loaded < 0 ? Unused() : 0;
    }
}
