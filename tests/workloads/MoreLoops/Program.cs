// Twelve more loops, of other kinds than those of Loops, and run in the same way.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

static class Program
{
    sealed class Tree { public Tree? Left, Right; public int Key; }
    sealed class Body { public double X, Y, Z, VX, VY, VZ, Mass; }
    sealed class Machine { public int[] Stack = new int[16]; public int Top, Counter; }
    class Token { public int Width = 1; }
    sealed class Word : Token { public string Text = "word"; }
    class Number : Token { public int Value = 7; }
    sealed class Hex : Number;
    readonly record struct Point(double X, double Y, double Z)
    {
        public static Point operator +(Point a, Point b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Point operator *(Point a, double k) => new(a.X * k, a.Y * k, a.Z * k);
        public double Dot(Point b) => X * b.X + Y * b.Y + Z * b.Z;
    }
    static int counter;
    static readonly int[] Histogram = new int[16];

    static long Mandelbrot(int scale)
    {
        long total = 0;
        for (int point = 0; point < scale; point++)
        {
            double re = (point & 63) / 32.0 - 1.5, im = (point >> 6 & 31) / 32.0, x = 0, y = 0;
            int step = 0;
            for (; step < 40 && x * x + y * y < 4.0; step++)
                (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
            total += step;
        }
        return total;
    }

    static long Gravity(int scale)
    {
        var bodies = new Body[5];
        for (int i = 0; i < bodies.Length; i++)
            bodies[i] = new Body { X = i, Y = i * i, Z = -i, Mass = 1 + i };
        for (int round = 0; round < scale; round++)
            for (int i = 0; i < bodies.Length; i++)
                for (int j = i + 1; j < bodies.Length; j++)
                {
                    Body a = bodies[i], b = bodies[j];
                    double dx = a.X - b.X, dy = a.Y - b.Y, dz = a.Z - b.Z, squared = dx * dx + dy * dy + dz * dz;
                    double pull = 0.01 / (squared * Math.Sqrt(squared));
                    a.VX -= dx * b.Mass * pull; a.VY -= dy * b.Mass * pull; a.VZ -= dz * b.Mass * pull;
                    b.VX += dx * a.Mass * pull; b.VY += dy * a.Mass * pull; b.VZ += dz * a.Mass * pull;
                }
        return (long)bodies[0].VX;
    }

    static long Interpreting(int scale)
    {
        byte[] code = [0, 0, 1, 0, 2, 3, 0, 4, 5, 0, 1, 3, 2, 6];
        Machine m = new();
        long sum = 0;
        for (int round = 0; round < 2 * scale; round++)
            for (m.Counter = 0; m.Counter < code.Length; m.Counter++)
                switch (code[m.Counter])
                {
                    case 0: m.Stack[m.Top++] = round; break;
                    case 1: m.Top--; m.Stack[m.Top - 1] += m.Stack[m.Top]; break;
                    case 2: m.Top--; m.Stack[m.Top - 1] *= m.Stack[m.Top]; break;
                    case 3: m.Stack[m.Top] = m.Stack[m.Top - 1]; m.Top++; break;
                    case 4: m.Top--; m.Stack[m.Top - 1] ^= m.Stack[m.Top]; break;
                    case 5: m.Top--; break;
                    default: sum += m.Stack[--m.Top]; break;
                }
        return sum;
    }

    static long Trees(int scale)
    {
        Tree root = new() { Key = 32 };
        for (int i = 0; i < 40; i++)
        {
            Tree at = root, added = new() { Key = i * 37 & 63 };
            while ((added.Key < at.Key ? at.Left ??= added : at.Right ??= added) is var next && next != added)
                at = next;
        }
        long depth = 0;
        for (int round = 0; round < 8 * scale; round++)
            for (Tree? at = root; at != null && at.Key != (round & 63); depth++)
                at = (round & 63) < at.Key ? at.Left : at.Right;
        return depth;
    }

    static long Patterns(int scale)
    {
        object[] tokens = [new Word(), new Number(), new Hex(), "text", new Word(), 5, new Token()];
        long sum = 0;
        for (int round = 0; round < 3 * scale; round++)
            foreach (object token in tokens)
                sum += token switch { Word w => w.Text.Length, Number n => n.Value, Token t => t.Width, int i => i, _ => 0 };
        return sum;
    }

    static long Guarded(int scale)
    {
        int[] prices = [3, 14, 15, 92, 65, 35, 89, 79, 32, 38, 46, 26, 43, 38, 32, 79];
        long total = 0;
        int seen = 0;
        try
        {
            for (int round = 0; round < 3 * scale; round++)
                for (int i = 0; i < prices.Length; i++, seen++)
                    total = checked(total + prices[i] * (round & 3));
        }
        catch (OverflowException) { return -seen - total; }
        return total;
    }

    static long Statics(int scale)
    {
        for (int i = 0; i < 40 * scale; i++)
        {
            Histogram[i * 7 & 15]++;
            counter += i & 3;
        }
        return counter + Histogram[3];
    }

    static long Points(int scale)
    {
        Point[] path = [new(1, 2, 3), new(0, 1, 0), new(-1, 4, 2), new(2, 2, 2), new(0, 0, 1), new(3, 1, 4)];
        double sum = 0;
        for (int round = 0; round < 3 * scale; round++)
        {
            Point at = default;
            foreach (Point step in path)
                at = at * 0.5 + step;
            sum += at.Dot(path[round & 3]);
        }
        return (long)sum;
    }

    static long Jagged(int scale)
    {
        int[][] grid = new int[8][];
        for (int row = 0; row < grid.Length; row++)
            grid[row] = [row, 1, 2, 3, 4, 5, 6, 7];
        for (int round = 0; round < scale; round++)
            for (int row = 1; row < 7; row++)
                for (int column = 1; column < 7; column++)
                    grid[row][column] = grid[row - 1][column] + grid[row + 1][column] + grid[row][column + 1] >> 1 & 255;
        return grid[3][3];
    }

    static long Parsing(int scale)
    {
        string text = "12,345,6789,-42,7,1000000,-3,99";
        long sum = 0;
        for (int round = 0; round < 2 * scale; round++)
            for (ReadOnlySpan<char> rest = text; !rest.IsEmpty;)
            {
                int length = 0, number = 0;
                for (; length < rest.Length && rest[length] != ','; length++)
                    number = char.IsDigit(rest[length]) ? number * 10 + (rest[length] - '0') : number;
                sum += rest[0] == '-' ? -number : number;
                rest = rest.Slice(Math.Min(length + 1, rest.Length));
            }
        return sum;
    }

    static long Mixing(int scale)
    {
        uint a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
        uint[] words = new uint[32];
        for (int round = 0; round < scale; round++)
        {
            for (int i = 2; i < words.Length; i++)
                words[i] = words[i - 2] + (words[i - 1] >> 3) + (uint)round;
            for (int i = 0; i < words.Length; i++)
            {
                uint t = h + (e >> 6 | e << 26) + (e & f ^ ~e & g) + words[i], u = (a >> 2 | a << 30) + (a & b ^ a & c ^ b & c);
                (h, g, f, e, d, c, b, a) = (g, f, e, d + t, c, b, a, t + u);
            }
        }
        return a ^ e;
    }

    static long Names(int scale)
    {
        List<string> names = ["amber", "birch", "cedar", "delta", "ember", "fjord"], kept = [];
        long sum = 0;
        for (int round = 0; round < 2 * scale; round++)
        {
            kept.Clear();
            foreach (string name in names)
                if (name[round & 3] > 'c')
                    kept.Add(name);
            sum += kept.Count;
        }
        return sum;
    }

    static void Main(string[] arguments)
    {
        int scale = int.Parse(arguments[0]);
        Func<int, long>[] loops = [Mandelbrot, Gravity, Interpreting, Trees, Patterns, Guarded, Statics, Points, Jagged, Parsing, Mixing, Names];
        foreach (var loop in arguments.Length > 1 ? Array.FindAll(loops, each => arguments.Contains(each.Method.Name)) : loops)
        {
            long start = Stopwatch.GetTimestamp(), result = loop(scale);
            Console.WriteLine($"{loop.Method.Name} {result} {Stopwatch.GetElapsedTime(start).TotalMilliseconds}");
        }
    }
}
