using System;
using System.Numerics;
using static System.Buffers.Binary.BinaryPrimitives;
using static System.Numerics.BitOperations;
using static Program;

// Every pair of edge values through every operation, folded into hashes.
static class Numbers
{
    static readonly long[] Integers =
    {
        0, 1, -1, 2, -2, 7, -7, 127, 128, -129, 255, 256, 32767, 65535, 65536, int.MaxValue, int.MinValue,
        1L << 31, uint.MaxValue, 1L << 32, (1L << 53) + 1, long.MaxValue, long.MinValue, long.MinValue + 1025,
    };
    static readonly double[] Reals =
    {
        0, -0.0, 0.9, -0.9, -1, 127.9, 128, -128.9, -129, 255.9, 256, 65535.9, 65536, 2147483647.9, 2147483648,
        -2147483648.9, -2147483649, 4294967295.9, 4294967296, 9223372036854774784, 9223372036854775808,
        -9223372036854775808, -9223372036854777856.0, 18446744073709549568, 18446744073709551616.0, 1e300, -1e300,
        double.NaN, double.PositiveInfinity, double.NegativeInfinity,
    };

    static string Over<T, TResult>(T[] values, Func<T, TResult> operation) =>
        string.Join(" ", Array.ConvertAll(values, value => Outcome(() => operation(value))));

    static long Hash(params long[] values)
    {
        long hash = 0;
        foreach (long value in values)
            hash = (hash ^ value) * 1099511628211 + (hash >>> 31);
        return hash;
    }

    static long ByConstants(long n)
    {
        (int i, uint u, ulong w) = ((int)n, (uint)n, (ulong)n);
        return Hash(i / 2, i % 2, i / 3, i % 7, i / 1024, i % 1024, i / -3, i / int.MaxValue, i % 1000000007,
            u / 3, u % 7, u / 16, u % 16, u / 0x7FFFFFFF, u / 0xFFFFFFFE, u % 0x80000000,
            n / 2, n % 8, n / 7, n % 10, n / (1L << 40), n % (1L << 62), n / long.MaxValue, n % 1000000000039,
            (long)(w / 7), (long)(w % 10), (long)(w / long.MaxValue), (long)(w % ulong.MaxValue), (long)(w / 4));
    }

    static long Bits(long n)
    {
        (uint u, ulong w) = ((uint)n, (ulong)n);
        return Hash(LeadingZeroCount(u), LeadingZeroCount(w), TrailingZeroCount(u), TrailingZeroCount(n), Log2(u), Log2(w),
            RotateRight(u, (int)n), (long)RotateRight(w, (int)n), RotateRight(u, 5), (long)RotateLeft(w, 70),
            ReverseEndianness((short)n), ReverseEndianness((ushort)n), ReverseEndianness(u), ReverseEndianness(n),
            Math.BigMul(n, n - 9, out long low), low, (long)Math.BigMul(w, ~w, out ulong unsignedLow), (long)unsignedLow,
            Math.Min(n, 7), Math.Max(-2, (int)n), Math.Min(u, (uint)(n >> 9)), (long)Math.Max(w, ~w), Math.Max((sbyte)n, (sbyte)-7),
            Math.Min((byte)n, (byte)200), (long)Math.Min((nuint)n, 9), 8 * n, 1 & u,
            // These are folded.
            Math.Min(-1, 1), Math.Max(uint.MaxValue, 1u), (long)Math.Min(ulong.MaxValue, 5), Math.Max(-3L, 0),
            LeadingZeroCount(0u), LeadingZeroCount(5ul), TrailingZeroCount(0L), TrailingZeroCount(40), Log2(0u),
            ReverseEndianness(0x8102), ReverseEndianness(-2L), Math.BigMul(-3L, long.MinValue, out _), Math.BigMul(n, 0, out _));
    }

    static long Ones(long n) => Hash(PopCount((uint)n), PopCount((ulong)n), PopCount(0xF1u));

    // In a loop, each of these branches becomes a conditional move.
    static long Chosen(long n)
    {
        (long most, int least, uint steps, string text) = (0, 9, 0, "");
        string[] texts = { "a", "bc" };
        foreach (long each in Integers)
        {
            if (each - n > most) most = each - n;
            least = Math.Min(least, (int)(each ^ n));
            steps = (ulong)each < (ulong)n ? steps * 3 + 1 : steps ^ 5;
            string other = texts[each & 1];
            if (!(each * 0.5 >= n)) text = other;
            steps += (uint)text.Length + (each == n ? 7u : 0u);
        }
        return Hash(most, least, steps);
    }

    static int Compared(double a, double b) =>
        (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0) |
        (a != b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!((float)a >= (float)b) ? 128 : 0);

    static T Sum<T>(T[] values) where T : INumber<T>
    {
        T sum = T.Zero;
        foreach (T value in values)
            sum += value;
        return sum;
    }

    public static void Run()
    {
        Show("constant divisors", Over(Integers, ByConstants));
        Show("bits", Over(Integers, n => (Bits(n), Ones(n), Chosen(n))));
        Show("to floats", Over(Integers, n => ((double)n, (float)n, (double)(ulong)n, (float)(ulong)n, (float)(uint)n)));
        Show("saturating", Over(Reals, x => ((int)x, (uint)x, (long)x, (ulong)x, (int)(float)x, (ulong)(float)x)));
        Show("to small", Over(Reals, x => ((byte)x, (sbyte)x, (short)x, (ushort)x)));
        Show("comparisons", Over(Reals, a => Hash(Array.ConvertAll(Reals, b => (long)Compared(a, b)))));
        Show("remainders", Over(Reals, x => (x % 7.5, (float)x % -2f, -x, Math.Abs(x), Math.Sqrt(x))));
        Show("bits", Over(Integers, n => Hash(n << (int)n, (int)n >> (int)n, (uint)n >> 33, n >>> 63,
            BitOperations.RotateLeft((uint)n, 5), (long)BitOperations.RotateRight((ulong)n, (int)n))));
        Show("generic", (Sum(Integers), Sum(new[] { 1.5m, 2.25m }), Sum(new Int128[] { long.MaxValue, long.MaxValue })));
        double[] near = { -1, -0.9, 255.9, 2147483647.9, 2147483648, -2147483648.9, 4294967296, -9223372036854775808, double.NaN };
        Show("checked from reals", (Over(near, x => checked((int)x)), Over(near, x => checked((uint)x)),
            Over(near, x => checked((long)x)), Over(near, x => checked((ulong)x)), Over(near, x => checked((byte)x))));
        long[] far = { -1, 128, int.MinValue, uint.MaxValue, long.MinValue };
        Show("checked conversions", (Over(far, n => checked((int)n)), Over(far, n => checked((ulong)unchecked((int)n))),
            Over(far, n => checked((sbyte)unchecked((uint)n))), Over(far, n => checked((long)unchecked((ulong)n)))));
        Show("checked arithmetic", (Over(far, n => checked(n * n)), Over(far, n => checked(unchecked((uint)n) * 2)),
            Over(far, n => checked(unchecked((ulong)n) - 129)), Over(far, n => checked(-unchecked((int)n)))));
        Show("division", (Over(far, n => n / Opaque(-1)), Over(far, n => (int)n % Opaque(-1)), Over(far, n => 5 / (int)n)));
    }
}
