// What the functions of tests/support/signatures.py share, and a test of the registers that a
// callee must preserve.
using System;
using System.Runtime.CompilerServices;

static partial class Program
{
    public const MethodImplOptions Ours = MethodImplOptions.NoInlining;
    public const MethodImplOptions Jitted = Ours | MethodImplOptions.AggressiveOptimization;

    public static long Mix(long hash, long more) => hash * 1000003 + more;

    [MethodImpl(Ours)]
    static double Half(double number) => number < 0 ? throw new ArgumentException() : number / 2;

    // More floats live across its calls than any convention preserves.
    [MethodImpl(Ours)]
    static double Crowded(double start)
    {
        double a = start + 1, b = a * 2, c = b * 3, d = c + 4, e = d + 5, f = e + 6;
        double g = f + 7, h = g + 8, i = h + 9, j = i + 10, k = j + 11, l = k + 12;
        for (int round = 0; round < 3; round++)
            (a, b, c, d, e, f, g, h, i, j, k, l) = (b, c, d, e, f, g, h, i, j, k, l, a + Half(start - round));
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + l;
    }

    [MethodImpl(Ours)]
    static double Caught(double start)
    {
        try { return Crowded(start); }
        catch (ArgumentException) when (Crowded(5) > 0) { return Crowded(7); }
    }

    [MethodImpl(Jitted)]
    static string JKeepsFloats(double start)
    {
        double a = Half(start), b = Half(a), c = Half(b), d = Half(c), e = Half(d);
        double f = Half(e), g = Half(f), h = Half(g), i = Half(h), j = Half(i), sum = 0;
        for (int round = 0; round < 4; round++)
            sum = sum * a + Caught(round) + b + c * d + e * f + g * h + i * j;
        return $"{sum} {a} {b} {c} {d} {e} {f} {g} {h} {i} {j}";
    }

    static void Main()
    {
        Console.WriteLine(JKeepsFloats(3));
        RunAll();
    }
}
