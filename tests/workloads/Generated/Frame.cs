// What the programs of tests/support/generator.py stand on. Prints a hash for each function.
// The arguments are how many rounds to run, and the first seed of the inputs.
#nullable disable
#pragma warning disable CS0649
global using Bytes = System.Runtime.Intrinsics.Vector128<byte>;
global using Ints = System.Runtime.Intrinsics.Vector128<int>;
global using Longs = System.Runtime.Intrinsics.Vector128<long>;
global using Reals = System.Runtime.Intrinsics.Vector128<float>;
global using Shorts = System.Runtime.Intrinsics.Vector64<short>;
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

struct Pair { public int A, B; }
struct Odd { public byte A; public sbyte B; public byte C; }
struct Vector { public float X, Y, Z; }
struct Mixed { public double A; public short B; public float C; }
struct Tagged { public Node N; public int A; }
struct Weighted { public double A; public string S; }
struct Nested { public Pair P; public Tagged T; public char C; }
struct Large { public long A; public Tagged T; public Weighted W; public Vector V; public Odd O; public Node N; }
struct Packed { public byte B; public Ints I; public Node N; public Shorts S; }
struct Twins { public Bytes A; public Reals R; }

[StructLayout(LayoutKind.Explicit)]
struct Overlaid
{
    [FieldOffset(0)] public long L;
    [FieldOffset(0)] public Pair P;
    [FieldOffset(2)] public ushort H;
    [FieldOffset(4)] public uint U;
}

class Node
{
    public int I; public double D; public byte B; public Node Next; public Tagged T; public Large L;
    public Node() => Next = T.N = L.N = L.T.N = this;
}

interface ISwapping<T> { T Swap(ref T other); }

struct Cell<T> : ISwapping<T>
{
    T value;
    public Cell(T first) => value = first;
    public T Swap(ref T other) { (value, other) = (other, value); return value; }
}

class Failure : Exception { }

class Passer
{
    public static Passer Any = new();
    public virtual T Pass<T>(T value) => value;
}

static class Statics
{
    public static int int_; public static long long_; public static uint uint_; public static ulong ulong_;
    public static byte byte_; public static sbyte sbyte_; public static short short_;
    public static ushort ushort_; public static char char_; public static nint nint_;
    public static double double_; public static float float_; public static bool bool_;
    public static string string_; public static Node Node_;
    public static Pair Pair_; public static Odd Odd_; public static Vector Vector_; public static Mixed Mixed_;
    public static Tagged Tagged_; public static Weighted Weighted_; public static Nested Nested_;
    public static Large Large_; public static Overlaid Overlaid_;
    public static Ints Ints_; public static Bytes Bytes_; public static Longs Longs_; public static Reals Reals_;
    public static Shorts Shorts_; public static Packed Packed_; public static Twins Twins_;

    public static void Reset(int seed)
    {
        long bits = (seed + 1) * 0x1E3779B97F4A7C15 >> (seed * 23 & 63);
        (long_, ulong_, nint_, int_, uint_) = (bits, (ulong)~bits, (nint)(bits >> 9), (int)bits, (uint)(bits >> 3));
        (byte_, sbyte_, short_, ushort_) = ((byte)bits, (sbyte)(bits >> 2), (short)~bits, (ushort)bits);
        (char_, double_, float_, bool_) = ((char)(bits >> 1), bits / 1e3, int_ / 64f, (seed & 1) == 0);
        string_ = seed.ToString();
        Node_ = new Node { I = seed, D = 2.5, B = 200, Next = new Node { I = -seed } };
        Pair_ = new Pair { A = int_, B = -7 };
        Odd_ = new Odd { A = 255, B = -128, C = byte_ };
        Vector_ = new Vector { X = 1.5f, Y = float_, Z = -9 };
        Mixed_ = new Mixed { A = double_, B = short_, C = 0.25f };
        Tagged_ = new Tagged { N = new Node { I = 11 }, A = 12 };
        Weighted_ = new Weighted { A = -13.5, S = string_ + "!" };
        Nested_ = new Nested { P = Pair_, T = Tagged_, C = 'n' };
        Large_ = new Large { A = bits, T = Tagged_, W = Weighted_, V = Vector_, O = Odd_, N = Node_ };
        Overlaid_ = new Overlaid { L = bits };
        (Longs_, Ints_) = (Vector128.Create(bits, ~bits >> 7), Vector128.Create(int_, -1, seed, int.MinValue));
        (Bytes_, Shorts_) = (Longs_.AsByte() + Bytes.Indices, Vector64.Create(bits >> 5).AsInt16());
        Reals_ = Vector128.Create(float_, -0f, 2.5f, seed);
        Packed_ = new Packed { B = 3, I = -Ints_, N = Node_, S = ~Shorts_ };
        Twins_ = new Twins { A = ~Bytes_, R = Reals_ * 3 };
    }
}

static partial class Program
{
    static int Fuel, Steps;
    static ulong Hash;

    static bool Rarely() => Hash % 3 == 0;
    static T Same<T>(T value) => value;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Kept<T>(T value) { GC.KeepAlive(new object()); return value; }
    static T Exchanged<T>(ref T place, T value) { T old = place; place = value; return old; }
    static T First<T>(T first, T second) => first;
    static T Seen<T>(in T place, T ignored) => place;
    static ref T Either<T>(ref T one, ref T other) => ref Rarely() ? ref one : ref other;
    static T Swapped<TCell, T>(TCell cell, ref T other) where TCell : ISwapping<T> => cell.Swap(ref other);
    static int Summed(int[] items, int end) { int sum = 0; for (int i = 0; i < (end & 7); i++) sum += items[i]; return sum; }
    static T Boxed<T>(T value) => (T)Kept<object>(value);
    static T[] Filled<T>(T value) => new[] { value, value, value, value, value, value, value, value };

    static void Mix(ulong value) { Hash = (Hash ^ value) * 0x9E3779B97F4A7C15; Hash ^= Hash >> 29; }
    static void Mix(long value) => Mix((ulong)value);
    static void Mix(int value) => Mix((long)value);
    static void Mix(uint value) => Mix((ulong)value);
    static void Mix(nint value) => Mix((long)value);
    static void Mix(bool value) => Mix(value ? 1 : 2);
    // Which NaN an operation gives is not specified.
    static void Mix(double value) => Mix(double.IsNaN(value) ? 1 : BitConverter.DoubleToInt64Bits(value));
    static void Mix(string text) { foreach (char each in text ?? "null") Mix((int)each); }
    static void Mix(Pair value) { Mix(value.A); Mix(value.B); }
    static void Mix(Odd value) { Mix(value.A + 0); Mix(value.B + 0); Mix(value.C + 0); }
    static void Mix(Vector value) { Mix(value.X); Mix(value.Y); Mix(value.Z); }
    static void Mix(Mixed value) { Mix(value.A); Mix(value.B + 0); Mix(value.C); }
    static void Mix(Tagged value) { Mix(value.N); Mix(value.A); }
    static void Mix(Weighted value) { Mix(value.A); Mix(value.S); }
    static void Mix(Nested value) { Mix(value.P); Mix(value.T); Mix(value.C + 0); }
    static void Mix(Large value) { Mix(value.A); Mix(value.T); Mix(value.W); Mix(value.V); Mix(value.O); Mix(value.N); }
    static void Mix(Overlaid value) => Mix(value.L);
    static void Mix(Longs value) { Mix(value[0]); Mix(value[1]); }
    static void Mix(Ints value) => Mix(value.AsInt64());
    static void Mix(Bytes value) => Mix(value.AsInt64());
    static void Mix(Shorts value) => Mix(value.AsInt64()[0]);
    static void Mix(Reals value) { Mix(value[0]); Mix(value[1]); Mix(value[2]); Mix(value[3]); }
    static void Mix(Packed value) { Mix(value.B + 0); Mix(value.I); Mix(value.N); Mix(value.S); }
    static void Mix(Twins value) { Mix(value.A); Mix(value.R); }
    static void Mix(Node node)
    {
        for (int depth = 0; depth < 3 && node != null; depth++, node = node.Next)
        {
            Mix(node.I + node.B + node.T.A + node.L.A);
            Mix(node.D);
        }
    }

    static void Mix(int[] items) => Mix(items.AsSpan());
    static void Mix(Span<int> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<long> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<byte> items) { foreach (int item in items) Mix(item); }
    static void Mix(Span<short> items) { foreach (int item in items) Mix(item); }
    static void Mix(Span<double> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<Node> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<Tagged> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<Odd> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<Ints> items) { foreach (var item in items) Mix(item); }
    static void Mix(Span<Vector> items) { foreach (var item in items) Mix(item); }

    static void Main(string[] arguments)
    {
        int rounds = arguments.Length > 0 ? int.Parse(arguments[0]) : 1;
        int first = arguments.Length > 1 ? int.Parse(arguments[1]) : 0;
        for (int function = 0; function < Cases.Length; function++)
        {
            Hash = 0;
            int failures = 0;
            for (int seed = first; seed < first + 3 * rounds; seed++)
            {
                (Fuel, Steps) = (20, 200);
                Statics.Reset(seed);
                try { Cases[function](); }
                catch (Exception failure) { Mix(failure.GetType().Name); failures++; }
            }
            Console.WriteLine($"F{function} {Hash:x16} {failures}");
        }
    }
}
