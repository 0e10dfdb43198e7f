// Methods that the JIT expands in place, on the values where an expansion and a body could differ.
using System;
using System.Buffers.Binary;
using System.Numerics;

static class Program
{
    static readonly double[] Reals =
    [
        0, -0.0, 0.5, -0.5, -1, 2.5, 255.5, 256, -129, 65536, 3e9, -3e9, 1e19, -1e19, 1e300,
        double.Epsilon, double.NaN, double.PositiveInfinity, double.NegativeInfinity,
    ];
    static readonly long[] Integers = [0, 1, -1, 255, int.MinValue, int.MaxValue, long.MinValue];

    static void Show(params object[] values) => Console.WriteLine(string.Join(" ", values));

    static void Converts<T>(double x) where T : IBinaryInteger<T> =>
        Show(double.ConvertToInteger<T>(x), double.ConvertToIntegerNative<T>(x),
            float.ConvertToInteger<T>((float)x), float.ConvertToIntegerNative<T>((float)x));

    static void Casts(double x) =>
        Show((byte)x, (sbyte)x, (short)x, (ushort)x, (int)x, (uint)x, (long)x, (ulong)x,
            (byte)(float)x, (uint)(float)x, (ulong)(float)x, byte.CreateTruncating(x), (Half)x);

    static void Unary(double x) =>
        Show(Math.Abs(x), Math.Sqrt(x), Math.Round(x), Math.Floor(x), Math.Ceiling(x),
            Math.Truncate(x), Math.ILogB(x), Math.Cbrt(x), MathF.Round((float)x),
            Math.ReciprocalEstimate(x), MathF.ReciprocalSqrtEstimate((float)x));

    static void Binary(double x, double y) =>
        Show(Math.Max(x, y), Math.Min(x, y), Math.MaxMagnitude(x, y), Math.MinMagnitude(x, y),
            double.MaxNumber(x, y), double.MinMagnitudeNumber(x, y),
            Math.CopySign(1, x) * y, x % y, Math.Pow(x, y),
            Math.FusedMultiplyAdd(x, y, 0.1), double.MultiplyAddEstimate(x, y, 0.1));

    static void Natively(double x, double y) =>
        Show(double.MaxNative(x, y), float.MinNative((float)x, (float)y));

    static void Bits(long x) =>
        Show(BitOperations.LeadingZeroCount((ulong)x), BitOperations.TrailingZeroCount((int)x),
            BitOperations.Log2((uint)x), BitOperations.PopCount((ulong)x),
            BitOperations.RotateLeft((uint)x, 33), BitOperations.RotateRight((ulong)x, -1),
            BinaryPrimitives.ReverseEndianness((short)x), Math.BigMul(x, x, out _), (double)(ulong)x,
            (float)(ulong)x, (float)x);

    static void Main()
    {
        foreach (double x in Reals)
        {
            Converts<byte>(x);
            Converts<short>(x);
            Converts<uint>(x);
            Converts<long>(x);
            Casts(x);
            Unary(x);
            foreach (double y in Reals)
            {
                Binary(x, y);
                Natively(x, y);
            }
        }
        foreach (long x in Integers)
            Bits(x);
    }
}
