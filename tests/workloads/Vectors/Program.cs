// Vectors in the places where a compiler can lose them, and what an app is told about its processor.
// Methods whose names start with J ask for the JIT, and those with Slow are left to it.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.Arm;
using System.Runtime.Intrinsics.X86;

class Holder
{
    public byte Before = 1;
    public Vector128<int> Narrow;
    public string Text = "held";
    public Vector256<long> Wide;
    public static Vector128<short> Shared = Vector128<short>.Indices;
}

static partial class Program
{
    const MethodImplOptions Ours = MethodImplOptions.NoInlining;
    const MethodImplOptions Jitted = Ours | MethodImplOptions.AggressiveOptimization;

    [MethodImpl(Ours)] static T Opaque<T>(T value) => value;
    [MethodImpl(Ours)] static void Show<T>(T value) => Console.Write($"{value}\n");

    static void Try(Func<object> action)
    {
        try { Show(action()); }
        catch (Exception failure) { Show($"{failure.GetType().Name}: {failure.Message}"); }
    }

    // One a method, since a check that fails gives all of a method to the JIT.
    static void Queries()
    {
        Func<object>[] queries = [
            () => Vector64.IsHardwareAccelerated, () => Vector128.IsHardwareAccelerated,
            () => Vector256.IsHardwareAccelerated, () => Vector512.IsHardwareAccelerated,
            () => Vector.IsHardwareAccelerated, () => Vector<byte>.Count, () => Unsafe.SizeOf<Vector<int>>(),
            () => X86Base.IsSupported, () => Sse.IsSupported, () => Sse2.IsSupported, () => Sse2.X64.IsSupported,
            () => Sse3.IsSupported, () => Ssse3.IsSupported, () => Sse41.IsSupported, () => Sse42.IsSupported,
            () => Popcnt.IsSupported, () => Avx.IsSupported, () => Avx2.IsSupported, () => Bmi2.X64.IsSupported,
            () => Avx512F.IsSupported, () => Avx512F.VL.IsSupported, () => ArmBase.IsSupported,
            () => AdvSimd.IsSupported, () => AdvSimd.Arm64.IsSupported, () => Crc32.IsSupported, () => Dp.IsSupported,
            () => System.Runtime.Intrinsics.Wasm.PackedSimd.IsSupported,
            () => Vector128<char>.IsSupported, () => Vector128<nint>.IsSupported, () => Vector128<string>.IsSupported,
            () => Vector128<char>.Count, () => Vector128<int>.One.As<int, bool>(), () => Vector<int>.Indices,
            () => Ssse3.Abs(Vector128.Create(-3)), () => Sse2.Add(Vector128.Create(1), Vector128.Create(2)),
            () => AdvSimd.Abs(Vector128.Create(-3)),
        ];
        foreach (var query in queries)
            Try(query);
    }

    static void NativeConversions()
    {
        foreach (double real in new[] { -2.5, 2147483647.5, 2147483648, -3e9, 1e19, -1e19, double.NaN })
            Show((double.ConvertToIntegerNative<int>(real), double.ConvertToIntegerNative<long>(real),
                float.ConvertToIntegerNative<int>((float)real), float.ConvertToIntegerNative<long>((float)real)));
    }

    static void Rounding()
    {
        foreach (double real in new[] { -2.5, -0.3, -0.0, 0.49999999999999994, 0.5, 1.5, 4503599627370497, 1e300, double.NaN })
            Show((Math.Floor(real), Math.Ceiling(real), double.Truncate(real), Math.Round(real),
                float.Floor((float)real), MathF.Ceiling((float)real), MathF.Truncate((float)real), MathF.Round((float)real)));
    }

    static void Faults()
    {
        Try(() => Vector128.LoadUnsafe(ref Unsafe.NullRef<int>()));
        Try(() => { Vector128<int>.One.StoreUnsafe(ref Unsafe.NullRef<int>()); return 0; });
        Try(() => Opaque<Holder?>(null)!.Narrow + Vector128<int>.One);
        Try(() => Vector128<int>.Indices.GetElement(Opaque(4)));
        try { Show(Vector128<int>.Indices.WithElement(Opaque(-1), 5)); }
        catch (ArgumentOutOfRangeException) { Show("the JIT words this by the processor"); }
        Try(() => Vector128<int>.One / Opaque(Vector128<int>.Indices));
        Try(() => Vector128.Create<int>(new int[3]));
    }

    // Its code overwrites whichever vector registers a callee may.
    [MethodImpl(Jitted)]
    static Vector128<int> JChurn(Vector128<int> a, int fails)
    {
        Vector128<int> b = a * a, c = b * a, d = c * b, e = d * c, f = e * d, g = f * e, h = g * f, i = h * g;
        double x = Opaque(1.5), y = Opaque(x * 2), z = Opaque(y * 2);
        GC.KeepAlive(new object());
        return fails == 0 ? throw new InvalidOperationException() : a + b + c + d + e + f + g + h + i + Vector128.Create((int)(x + y + z));
    }

    // More of them live across its calls than there are registers.
    [MethodImpl(Ours)]
    static Vector128<int> Crowded(Vector128<int> a, int fails)
    {
        Vector128<int> b = a * 3, c = b + a, d = c << 1, e = d - a, f = e ^ b, g = f * 5, h = g + c, i = h >> 2;
        Vector128<int> j = i + d, k = j * e, l = k - f, m = l | g, n = m + h, o = n * 7, p = o - i, q = p + j;
        for (int round = 0; round < 3; round++)
            (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q) = (b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, a + JChurn(k, fails - round));
        return a + b * 2 + c * 3 + d * 4 + e * 5 + f * 6 + g * 7 + h * 8 + i + j * 2 + k * 3 + l * 4 + m + n * 2 + o * 3 + p + q * 9;
    }

    [MethodImpl(Ours)]
    static Vector128<int> Handlers(Vector128<int> start, int fails)
    {
        Vector128<int> before = start * 2, inside = default;
        try
        {
            try { inside = before + start; inside += Crowded(inside, fails); }
            finally { before ^= inside; }
        }
        catch (InvalidOperationException) when ((inside += Crowded(start, 9)) != start) { before -= Crowded(inside, 9); }
        return before * 3 + inside;
    }

    [MethodImpl(Jitted)]
    static void JKeepsVectors(Vector128<int> a)
    {
        Vector128<int> b = a * a, c = b * a, d = c * b, e = d * c, f = e * d, g = f * e, h = g * f;
        for (int round = 0; round < 5; round++)
            a = a * b + Handlers(a, round) + c * d + e * f + g * h;
        Show((a, b, c, d, e, f, g, h));
    }

    [MethodImpl(Ours)]
    static Vector<int> Twice(int before, Vector<int> value, double after) => value + value + new Vector<int>(before + (int)after);

    [MethodImpl(Jitted)]
    static Vector<int> JThrice(Vector<int> value) => Twice(1, value, 2) + value;

    static void Fields()
    {
        var holder = new Holder { Narrow = Vector128<int>.Indices, Wide = Vector256.Create(-5L) };
        var array = new Vector128<int>[3];
        holder.Narrow += Opaque(holder).Narrow * 3;
        holder.Wide = holder.Wide.WithElement(3, 9) << 3;
        array[Opaque(1)] = holder.Narrow - Vector128.WidenUpper(Holder.Shared += Holder.Shared);
        // The first operand is read before the second changes it.
        Show(holder.Narrow + (holder.Narrow = array[1] * 2).AsInt32());
        Show(holder.Narrow.AsUInt32() + Clear(holder));
        Show((holder.Before, holder.Narrow, holder.Text, holder.Wide, array[0], array[1], (object)array[1]));
        Show(JThrice(Twice(3, Vector<int>.Indices, 4)));
    }

    static Vector128<uint> Clear(Holder holder)
    {
        Vector128<int>.Zero.StoreUnsafe(ref Unsafe.As<Vector128<int>, int>(ref holder.Narrow));
        return Vector128<uint>.One;
    }

    // The collector moves the arrays while the loop holds pointers into them.
    [MethodImpl(Ours)]
    static int Scan(ReadOnlySpan<byte> from, Span<ushort> to)
    {
        Vector128<ushort> sums = default;
        int marks = 0;
        for (int i = 0; i + 16 <= from.Length; i += 16)
        {
            var bytes = Vector128.LoadUnsafe(in from[0], (nuint)i);
            var (lower, upper) = Vector128.Widen(bytes);
            sums += lower * 3 + upper;
            sums.StoreUnsafe(ref to[0], (nuint)i / 2);
            marks += BitOperations.PopCount(Vector128.GreaterThan(bytes, Vector128.Create((byte)99)).ExtractMostSignificantBits());
        }
        return marks + Vector128.Sum(sums) + to[^1];
    }

    static int SlowInHalves(int[] numbers)
    {
        Vector256<int> sums = default;
        for (int i = 0; i + 8 <= numbers.Length; i += 8)
            sums += Vector256.LoadUnsafe(ref numbers[i]);
        return Vector256.Sum(sums);
    }

    static Vector256<int> Halved(Vector256<int> numbers) => numbers >> 1;

    static int SlowInAHelper(Vector256<int> numbers)
    {
        for (int i = 0; i < 3; i++)
            numbers = Halved(numbers);
        return numbers[0];
    }

    static int SlowInSpace(Vector3 place)
    {
        while (place.X < 100)
            place += Vector3.One;
        return (int)place.Y;
    }

    static int SlowInCalls(Vector128<int> numbers)
    {
        for (int i = 2; i < 5; i++)
            numbers /= Vector128.Create(i);
        return numbers[3];
    }

    static void Loops(int rounds)
    {
        long sum = SlowInSpace(default) + SlowInHalves(new int[20]) + SlowInAHelper(Vector256.Create(99)) + SlowInCalls(Vector128.Create(1000));
        for (int round = 0; round < rounds; round++)
        {
            var bytes = new byte[4096];
            new Random(round).NextBytes(bytes);
            sum = sum * 31 + Scan(bytes.AsSpan(16), new ushort[2040]);
        }
        Show(sum);
    }

    static void Main(string[] arguments)
    {
        if (arguments[0] == "framework")
        {
            Framework();
            return;
        }
        Queries();
        NativeConversions();
        Rounding();
        Faults();
        JKeepsVectors(Vector128.Create(1, -2, 3, 5));
        Fields();
        Loops(int.Parse(arguments[0]));
    }
}
