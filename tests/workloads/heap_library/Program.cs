// The framework's collections, text and numbers, from its real IL.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

record struct Point(int X, int Y);
enum Suit { Clubs, Hearts, Spades }
class Card(Suit suit, int rank) : IComparable<Card>
{
    public Suit Suit => suit;
    public int Rank => rank;
    public int CompareTo(Card? other) => (suit, rank).CompareTo((other!.Suit, other.Rank));
    public override string ToString() => $"{rank} of {suit}";
}

static class Program
{
    static uint seed = 1;
    static int Next(int bound) => (int)((seed = seed * 1664525 + 1013904223) >> 8) % bound;
    static void Say<T>(IEnumerable<T> items) => Console.WriteLine(string.Join(" ", items));

    static void Lists()
    {
        List<int> numbers = new();
        List<Card> cards = new();
        for (int i = 0; i < 40; i++)
        {
            numbers.Insert(Next(numbers.Count + 1), Next(1000) - 500);
            cards.Add(new Card((Suit)Next(3), i));
        }
        numbers.RemoveAll(number => number % 3 == 0);
        numbers.Sort();
        cards.Sort();
        Say(numbers);
        Say(cards.GetRange(5, 6));
        cards.Sort((a, b) => b.Rank - a.Rank);
        Say(cards.ConvertAll(card => card.Rank));
        Console.WriteLine("{0} {1} {2}", numbers.BinarySearch(numbers[7]), numbers.Contains(3), cards.IndexOf(cards[9]));
        try { foreach (int number in numbers) numbers.Add(number); }
        catch (InvalidOperationException e) { Console.WriteLine(e.Message); }
    }

    static void Tables()
    {
        Dictionary<string, List<Point>> byName = new();
        Dictionary<Point, Suit?> byPoint = new();
        Dictionary<Suit, double> bySuit = new();
        for (int i = 0; i < 200; i++)
        {
            string name = "k" + Next(12);
            Point point = new(Next(5), Next(5));
            if (!byName.TryGetValue(name, out List<Point>? points))
                byName[name] = points = new();
            points.Add(point);
            byPoint[point] = i % 4 == 3 ? null : (Suit)(i % 4);
            byPoint.Remove(new Point(Next(5), Next(5)));
            bySuit[(Suit)(i % 3)] = bySuit.GetValueOrDefault((Suit)(i % 3)) + i / 7.0;
        }
        foreach ((string name, List<Point> points) in byName)
            Console.WriteLine($"{name,4} {points.Count:D3} {points[^1]}");
        Say(byPoint);
        Say(bySuit);
        Console.WriteLine(byPoint.ContainsValue(null));
        try { Console.WriteLine(byName["absent"]); }
        catch (KeyNotFoundException e) { Console.WriteLine(e.Message); }

        Say(new HashSet<string>(StringComparer.OrdinalIgnoreCase) { "one", "ONE", "two" });
        Say(new SortedDictionary<long, char> { [3] = 'c', [1] = 'a', [2] = 'b' });
        Say(new Stack<int>(new Queue<int>(new LinkedList<int>([1, 2, 3]))));
        PriorityQueue<string, int> queue = new([("low", 9), ("high", 1)]);
        Console.WriteLine(queue.Dequeue());
    }

    static void Text()
    {
        StringBuilder text = new();
        for (int i = 0; i < 60; i++)
            text.Append(i).Append(',').AppendFormat("{0:X2}", Next(256)).Append($"[{i / 8.0}]");
        text.Insert(3, "é€😀").Replace("[1.5]", "").Remove(20, 100).AppendLine();
        Console.Write(text.ToString());
        string line = "  The quick, brown fox; jumps  ";
        Say(line.Trim().ToUpperInvariant().Split([' ', ',', ';'], StringSplitOptions.RemoveEmptyEntries));
        Console.WriteLine(line.Replace("quick", "slow").PadLeft(40, '.') + line.IndexOf("fox") + line.EndsWith("s  "));
        Console.WriteLine(Convert.ToBase64String(Encoding.UTF8.GetBytes("é€😀")) + Encoding.UTF8.GetString("abc"u8));
        Console.WriteLine($"{double.Parse("1.25e-7")} {long.MinValue:N0} {1m / 3} {MathF.PI:F3} {int.Parse("-42")} {ulong.MaxValue}");
    }

    static void Queries()
    {
        int[] numbers = Enumerable.Range(0, 30).Select(_ => Next(100)).ToArray();
        Say(numbers.Where(number => number % 2 == 0).Distinct().OrderByDescending(number => number).Take(5));
        Say(numbers.GroupBy(number => number % 3).Select(group => (group.Key, group.Sum(), group.Max())));
    }

    static void Main()
    {
        Lists();
        Tables();
        Text();
        Queries();
    }
}
