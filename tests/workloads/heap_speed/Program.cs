// Kernels for bench_runtime.py; the argument names one.
using System;
using System.Collections.Generic;
using System.Text;

class Tree(Tree? left, Tree? right)
{
    public static Tree Of(int depth) => depth == 0 ? new(null, null) : new(Of(depth - 1), Of(depth - 1));
    public int Count => 1 + (left?.Count ?? 0) + (right?.Count ?? 0);
}

static class Program
{
    static long Trees()
    {
        Tree kept = Tree.Of(18);
        long count = 0;
        for (int i = 0; i < 1000; i++)
            count += Tree.Of(14).Count;
        return count + kept.Count;
    }

    static long Tables()
    {
        Dictionary<string, List<object>> table = new();
        for (int i = 0; i < 5_000_000; i++)
        {
            string key = (i % 50_000 * 7919).ToString();
            if (!table.TryGetValue(key, out List<object>? list) || list.Count == 10)
                table[key] = list = new();
            list.Add(i);
        }
        return table.Count;
    }

    static long Text()
    {
        long length = 0;
        for (int i = 0; i < 50_000; i++)
        {
            StringBuilder text = new();
            for (int word = 0; word < 100; word++)
                text.Append("word ").Append(word - i).Append(';');
            length += text.ToString().Split(';').Length;
        }
        return length;
    }

    static int Descend(int depth) => depth == 0 ? throw new InvalidOperationException() : Descend(depth - 1) + 1;

    static long Exceptions()
    {
        long caught = 0;
        for (int i = 0; i < 100_000; i++)
        {
            try { Descend(10); }
            catch (InvalidOperationException) { caught++; }
        }
        return caught;
    }

    static void Main(string[] arguments) => Console.WriteLine(arguments[0] switch
    {
        "trees" => Trees(),
        "tables" => Tables(),
        "text" => Text(),
        _ => Exceptions(),
    });
}
