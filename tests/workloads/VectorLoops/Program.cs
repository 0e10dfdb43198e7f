// Loops over vectors, each entered once, in the manner of ../Loops. The last two spend their time in
// one call of an instantiation that the framework does not ship.
using System;
using System.Buffers;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using System.Runtime.Intrinsics;

static class Program
{
    const int Size = 256;
    static readonly byte[] Text = [.. Enumerable.Range(0, Size).Select(i => (byte)(' ' + i * 37 % 95))];
    static readonly int[] Numbers = [.. Enumerable.Range(0, Size).Select(i => i * 7919 % 1000)];
    static readonly float[] Reals = Array.ConvertAll(Numbers, each => each / 1024f);

    static long Summing(int scale)
    {
        int[] numbers = Numbers;
        Vector128<int> sums = default;
        for (int round = 0; round < scale; round++)
            for (int i = 0; i <= numbers.Length - 4; i += 4)
                sums += Vector128.LoadUnsafe(ref numbers[i]);
        return Vector128.Sum(sums);
    }

    static long Counting(int scale)
    {
        byte[] text = Text;
        long count = 0;
        for (int round = 0; round < 2 * scale; round++)
            for (nuint i = 0; i < Size; i += 16)
            {
                var bytes = Vector128.LoadUnsafe(ref text[0], i);
                var marks = Vector128.Equals(bytes, Vector128.Create((byte)',')) | Vector128.Equals(bytes, Vector128.Create((byte)round));
                count += BitOperations.PopCount(marks.ExtractMostSignificantBits());
            }
        return count;
    }

    static long Casing(int scale)
    {
        Span<byte> text = Text.ToArray();
        for (int round = 0; round < 2 * scale; round++)
            for (int i = 0; i < text.Length; i += 16)
            {
                var bytes = Vector128.Create<byte>(text[i..]);
                var isLetter = Vector128.LessThan((bytes | Vector128.Create((byte)32)) - Vector128.Create((byte)'a'), Vector128.Create((byte)26));
                (bytes ^ isLetter & Vector128.Create((byte)32)).CopyTo(text[i..]);
            }
        return text[77];
    }

    static long Scaling(int scale)
    {
        float[] from = Reals, to = new float[Size];
        for (int round = 0; round < scale / 2 + 1; round++)
            for (nuint i = 0; i < Size; i += 4)
                (Vector128.LoadUnsafe(ref from[0], i) * 0.25f + Vector128.LoadUnsafe(ref to[0], i) * 0.5f).StoreUnsafe(ref to[0], i);
        return (long)(to[9] * 1000);
    }

    static long Hexing(int scale)
    {
        byte[] text = Text, digits = new byte[Size];
        var table = Vector128.Create("0123456789abcdef"u8);
        for (int round = 0; round < 2 * scale; round++)
            for (nuint i = 0; i < Size; i += 16)
                Vector128.Shuffle(table, Vector128.LoadUnsafe(ref text[0], i) >> 4).StoreUnsafe(ref digits[0], i);
        return digits[50];
    }

    static long Blending(int scale)
    {
        byte[] pixels = Text.ToArray();
        for (int round = 0; round < scale; round++)
            for (nuint i = 0; i < Size; i += 16)
            {
                var (lower, upper) = Vector128.Widen(Vector128.LoadUnsafe(ref pixels[0], i));
                var light = Vector128.Create((ushort)(round & 0xFFF));
                Vector128.Narrow(lower * 200 + light >> 8, upper * 200 + light >> 8).StoreUnsafe(ref pixels[0], i);
            }
        return pixels[5];
    }

    static long Extremes(int scale)
    {
        float[] reals = Reals;
        Vector128<float> least = Vector128.Create(9f), most = default;
        for (int round = 0; round < scale / 4 + 1; round++)
            for (nuint i = 0; i < Size; i += 4)
            {
                var next = Vector128.LoadUnsafe(ref reals[0], i);
                (least, most) = (Vector128.Min(least, next), Vector128.Max(most, next));
            }
        return (long)(Vector128.Sum(most - least) * 1000);
    }

    static long Mixing(int scale)
    {
        Vector128<uint> a = Vector128<uint>.Indices, b = Vector128.Create(0x9E3779B9);
        for (int round = 0; round < 20 * scale; round++)
        {
            a += b;
            b = (b ^ a) << 7 | (b ^ a) >> 25;
            a = Vector128.Shuffle(a, Vector128.Create(1u, 2, 3, 0));
        }
        return b[0];
    }

    static long Widest(int scale)
    {
        int[] numbers = Numbers;
        Vector<int> sums = default;
        for (int round = 0; round < scale; round++)
            for (int i = 0; i < numbers.Length; i += Vector<int>.Count)
                sums += new Vector<int>(numbers, i);
        return Vector.Sum(sums);
    }

    static long Orbiting(int scale)
    {
        Vector3 place = Vector3.UnitX, speed = Vector3.UnitY;
        for (int round = 0; round < 5 * scale; round++)
        {
            speed -= place * 0.001f;
            place += speed * 0.001f;
        }
        return (long)(place.X * 1000);
    }

    static long Rounding(int scale)
    {
        double sum = 0;
        for (int i = 0; i < 20 * scale; i++)
            sum += Math.Floor(i * 0.37) - Math.Round(i * 0.11);
        return (long)sum;
    }

    static readonly SearchValues<char> Vowels = SearchValues.Create("aeiouAEIOU");
    static char[] book = [];

    static long Searching(int scale) => book.AsSpan().LastIndexOfAny(Vowels);
    static long Ranging(int scale) => book.AsSpan().LastIndexOfAnyExceptInRange('b', 'y');

    static void Main(string[] arguments)
    {
        int scale = int.Parse(arguments[0]);
        book = new char[20 * scale + 200];
        book.AsSpan().Fill('x');
        foreach (var loop in new[] { Summing, Counting, Casing, Scaling, Hexing, Blending, Extremes, Mixing, Widest, Orbiting, Rounding, Searching, Ranging })
        {
            long start = Stopwatch.GetTimestamp(), result = loop(scale);
            Console.WriteLine($"{loop.Method.Name} {result} {Stopwatch.GetElapsedTime(start).TotalMilliseconds}");
        }
    }
}
