// Ten loops, each entered once, so that tiering cannot replace precompiled code. Prints each one's
// name, result and milliseconds. The argument scales the work; at 1 no loop is long enough for the
// JIT to replace it while it runs.
using System;
using System.Collections.Generic;
using System.Diagnostics;

static class Program
{
    struct Particle { public float X, Y, SpeedX, SpeedY; }
    sealed class Node { public Node? Next; public int Value; }
    interface IScore { int Of(int number); }
    sealed class Doubling : IScore { public int Of(int number) => 2 * number; }
    sealed class Masking : IScore { public int Of(int number) => number & 0xFF; }

    const int Size = 64;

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

    static void Main(string[] arguments)
    {
        int scale = int.Parse(arguments[0]);
        foreach (var loop in new Func<int, long>[] { Hashing, Digits, Sieve, Matrices, Particles, Scanning, Sorting, Reversing, Interfaces, Collections })
        {
            long start = Stopwatch.GetTimestamp(), result = loop(scale);
            Console.WriteLine($"{loop.Method.Name} {result} {Stopwatch.GetElapsedTime(start).TotalMilliseconds}");
        }
    }
}
