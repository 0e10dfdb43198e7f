// Frames, offsets and jumps that are too large for an instruction. The test writes Long.
using System;
using System.Runtime.CompilerServices;

static partial class Program
{
    [InlineArray(5001)] struct Numbers { long first; }
    [InlineArray(700)] struct Texts { string first; }
    [InlineArray(12)] struct Few { string first; }
    sealed class Wide { public Few Few; public Numbers Before; public Texts Texts; public (byte Small, double Real) After; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Step(long sum, int number)
    {
        if (number % 900 == 0)
            GC.Collect();
        return sum * 31 + number;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Sum(Numbers numbers, Texts texts, int index)
    {
        GC.Collect();
        numbers[0] = numbers[index] + long.Parse(texts[index % 700]);
        return numbers[0];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long LargeFrame(Wide wide, int count, long a, long b, long c, long d, long e, long f, string onStack)
    {
        Numbers one = default, other = wide.Before;
        Texts texts = default;
        Span<long> more = stackalloc long[count];
        for (int i = 0; i < count; i++)
            (one[i], more[i], texts[i % 700]) = (i * a, i * b + other[i], (i + c).ToString());
        try { return Sum(one, texts, count - 1) + Sum(other, wide.Texts = texts, count) + d; }
        catch (IndexOutOfRangeException) { return Sum(one, texts, 5) + more[^1] + e + f + onStack.Length; }
        finally { (wide.Before, wide.After) = (one, (7, one[9])); }
    }

    static void Main()
    {
        var wide = new Wide();
        foreach (int count in new[] { 5000, 5001 })
            Console.WriteLine($"{LargeFrame(wide, count, 1, 2, 3, 4, 5, 6, count.ToString())} {wide.After} {wide.Texts[699]}");
        for (int length = 1; length < 5; length++)
            Console.WriteLine(Long(new int[length], length.ToString()));
    }
}
