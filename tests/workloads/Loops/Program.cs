// Twenty loops, each entered once, so that tiering cannot replace precompiled code. Prints each one's
// name, result and milliseconds. The argument scales the work; at 1 no loop is long enough for the
// JIT to replace it while it runs. Further arguments name the loops to run.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Numerics;
using System.Text;

static class Program
{
    struct Particle { public float X, Y, SpeedX, SpeedY; }
    sealed class Node { public Node? Next; public int Value; }
    interface IScore { int Of(int number); }
    sealed class Doubling : IScore { public int Of(int number) => 2 * number; }
    sealed class Masking : IScore { public int Of(int number) => number & 0xFF; }

    readonly record struct Order(int Count, double Price);
    abstract class Shape { public abstract double Area { get; } }
    class Square : Shape { readonly double side = 2; public override double Area => side * side; }
    class Circle : Shape { readonly double radius = 1; public override double Area => 3 * radius * radius; }

    const int Size = 64;
    static readonly uint Modulus = 1000;
    static readonly uint[] Table = Array.ConvertAll(new uint[256], _ => seed = seed * 69069 + 1);
    static uint seed;

    static long Hashing(int scale)
    {
        ulong state = 88172645463325252, sum = 0;
        for (long i = 0; i < 100L * scale; i++)
        {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            sum += state & 0xFFFF;
        }
        return (long)sum;
    }

    static long Digits(int scale)
    {
        long sum = 0;
        for (int i = 0; i < 10 * scale; i++)
            for (int rest = i; rest != 0; rest /= 10)
                sum += rest % 10;
        return sum;
    }

    static long Sieve(int scale)
    {
        var composite = new bool[Size];
        long count = 0;
        for (int round = 0; round < scale; round++)
            for (int i = 2; i < composite.Length; i++)
                if (!composite[i])
                {
                    count++;
                    for (int multiple = 2 * i; multiple < composite.Length; multiple += i)
                        composite[multiple] = true;
                }
        return count;
    }

    static long Matrices(int scale)
    {
        const int Side = 5;
        double[] a = new double[Side * Side], product = new double[Side * Side];
        Array.Fill(a, 0.2);
        for (int round = 0; round < scale; round++)
            for (int row = 0; row < Side; row++)
                for (int column = 0; column < Side; column++)
                {
                    double sum = round;
                    for (int k = 0; k < Side; k++)
                        sum += a[row * Side + k] * a[k * Side + column];
                    product[row * Side + column] = sum;
                }
        return (long)product[7];
    }

    static long Particles(int scale)
    {
        var particles = new Particle[Size];
        for (int round = 0; round < scale; round++)
            for (int i = 0; i < particles.Length; i++)
            {
                Particle particle = particles[i];
                particle.SpeedY += particle.Y > i ? -0.5f : 0.5f;
                particle.SpeedX = 1;
                particle.X += particle.SpeedX;
                particle.Y += particle.SpeedY * 0.01f;
                particles[i] = particle;
            }
        return (long)particles[9].X;
    }

    static long Scanning(int scale)
    {
        ReadOnlySpan<char> text = "The quick (brown) fox, 12 dogs; and 345 more [words] to scan: ok.";
        long score = 0;
        for (int round = 0; round < scale; round++)
            foreach (char each in text)
                switch (each)
                {
                    case ' ': score += 1; break;
                    case '(' or ')' or '[' or ']': score ^= round; break;
                    case ',' or '.' or ':' or ';': score += 3; break;
                    case >= '0' and <= '9': score += each - '0'; break;
                    default: score += 2; break;
                }
        return score;
    }

    static long Sorting(int scale)
    {
        Span<int> items = stackalloc int[16];
        long sum = 0;
        for (int round = 0; round < scale; round++)
        {
            for (int i = 0; i < items.Length; i++)
            {
                int item = (i * 7 + round) & 15, place = i;
                for (; place > 0 && items[place - 1] > item; place--)
                    items[place] = items[place - 1];
                items[place] = item;
            }
            sum += items[3];
        }
        return sum;
    }

    static long Reversing(int scale)
    {
        Node? list = null;
        for (int i = 0; i < Size; i++)
            list = new Node { Next = list, Value = i };
        long sum = 0;
        for (int round = 0; round < scale; round++)
        {
            Node? reversed = null;
            while (list != null)
            {
                sum += list.Value;
                (list.Next, reversed, list) = (reversed, list, list.Next);
            }
            list = reversed;
        }
        return sum;
    }

    static long Interfaces(int scale)
    {
        IScore[] scores = { new Doubling(), new Masking() };
        long sum = 0;
        for (int i = 0; i < 30 * scale; i++)
            sum += scores[i >> 4 & 1].Of(i);
        return sum;
    }

    static long Collections(int scale)
    {
        List<int> keys = new() { 3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8 };
        Dictionary<int, int> counts = new();
        for (int round = 0; round < scale; round++)
            foreach (int key in keys)
                counts[key] = counts.TryGetValue(key, out int count) ? count + 1 : 1;
        return counts[5];
    }

    static long Delegates(int scale)
    {
        int factor = scale | 3;
        Func<int, int> step = number => number * factor + 1;
        long sum = 0;
        for (int i = 0; i < 30 * scale; i++)
            sum += step(i);
        return sum;
    }

    static long StructLists(int scale)
    {
        List<Order> orders = new();
        for (int i = 0; i < 24; i++)
            orders.Add(new Order(i, i * 0.5));
        double total = 0;
        for (int round = 0; round < scale; round++)
            for (int i = 0; i < orders.Count; i++)
                if (orders[i].Count > (round & 7))
                    total += orders[i].Price;
        return (long)total;
    }

    static long EditDistance(int scale)
    {
        string from = "kitten", to = "sitting";
        var table = new int[from.Length + 1, to.Length + 1];
        long sum = 0;
        for (int round = 0; round < scale / 2 + 1; round++)
        {
            for (int i = 0; i <= from.Length; i++)
                for (int j = 0; j <= to.Length; j++)
                    table[i, j] = i == 0 || j == 0 ? i + j : Math.Min(
                        Math.Min(table[i - 1, j], table[i, j - 1]) + 1,
                        table[i - 1, j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1));
            sum += table[from.Length, to.Length];
        }
        return sum;
    }

    static long Virtuals(int scale)
    {
        Shape[] shapes = { new Square(), new Square(), new Circle(), new Square() };
        double sum = 0;
        for (int round = 0; round < 8 * scale; round++)
            foreach (Shape shape in shapes)
                sum += shape.Area;
        return (long)sum;
    }

    static long Checksums(int scale)
    {
        var bytes = new byte[32];
        uint crc = 0;
        for (int round = 0; round < scale; round++)
        {
            bytes[round & 31] = (byte)round;
            for (int i = 0; i < bytes.Length; i++)
                crc = Table[(crc ^ bytes[i]) & 0xFF] ^ (crc >> 8);
        }
        return crc;
    }

    static long BitCounts(int scale)
    {
        long sum = 0;
        for (uint i = 1; i < 30u * scale; i++)
            sum += BitOperations.PopCount(i) + BitOperations.TrailingZeroCount(i) + i % Modulus;
        return sum;
    }

    static long Building(int scale)
    {
        StringBuilder text = new();
        long sum = 0;
        for (int round = 0; round < scale; round++)
        {
            text.Clear();
            foreach (char each in "Mixed Case, 12")
                if (char.IsAsciiLetter(each))
                    text.Append((char)(each | 0x20));
            sum += text.Length;
        }
        return sum;
    }

    static long Searching(int scale)
    {
        var sorted = new int[Size];
        for (int i = 0; i < Size; i++)
            sorted[i] = 3 * i;
        long sum = 0;
        for (int round = 0; round < 4 * scale; round++)
            sum += Find(sorted, round % (3 * Size));
        return sum;
    }

    static int Find(int[] sorted, int wanted)
    {
        int low = 0, high = sorted.Length - 1;
        while (low < high)
        {
            int middle = (low + high) / 2;
            if (sorted[middle] < wanted)
                low = middle + 1;
            else
                high = middle;
        }
        return low;
    }

    static long Allocating(int scale)
    {
        Queue<Node> waiting = new();
        long sum = 0;
        for (int i = 0; i < 4 * scale; i++)
        {
            waiting.Enqueue(new Node { Value = i });
            if (waiting.Count > 8)
                sum += waiting.Dequeue().Value;
        }
        return sum;
    }

    static IEnumerable<int> Odd(int count)
    {
        for (int i = 1; i < count; i += 2)
            yield return i;
    }

    static long Iterators(int scale)
    {
        long sum = 0;
        foreach (int number in Odd(40 * scale))
            sum += number & 15;
        return sum;
    }

    static void Main(string[] arguments)
    {
        int scale = int.Parse(arguments[0]);
        Func<int, long>[] loops =
        [
            Hashing, Digits, Sieve, Matrices, Particles, Scanning, Sorting, Reversing, Interfaces, Collections,
            Delegates, StructLists, EditDistance, Virtuals, Checksums, BitCounts, Building, Searching, Allocating, Iterators,
        ];
        foreach (var loop in arguments.Length > 1 ? Array.FindAll(loops, each => arguments.Contains(each.Method.Name)) : loops)
        {
            long start = Stopwatch.GetTimestamp(), result = loop(scale);
            Console.WriteLine($"{loop.Method.Name} {result} {Stopwatch.GetElapsedTime(start).TotalMilliseconds}");
        }
    }
}
