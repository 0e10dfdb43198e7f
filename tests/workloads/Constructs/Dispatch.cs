using System;
using System.Collections.Generic;
using System.Linq;
using static Program;

static unsafe class Dispatch
{
    interface IShape
    {
        static abstract string Kind { get; }
        int Grow(int by);
        string Describe<T>(T with) => $"some shape with {with}";
    }

    struct Square : IShape
    {
        int side;
        public static string Kind => "square";
        public int Grow(int by) => side += by;
    }

    class Circle : IShape
    {
        protected int radius;
        public static string Kind => "circle";
        public virtual int Grow(int by) => radius += by;
        public virtual string Describe<T>(T with) => $"circle {radius} with {typeof(T).Name} {with}";
    }

    sealed class Ring : Circle
    {
        public override int Grow(int by) => base.Grow(2 * by);
        public override string Describe<T>(T with) => "ring, " + base.Describe(new[] { with });
    }

    struct Cell<T>
    {
        public static int Made;
        public static readonly List<T> Seen = new();
        public T Value;
        public Cell(T value) { Value = value; Made++; Seen.Add(value); }
        public override readonly string ToString() => $"{typeof(T).Name} {Value} {Value is string} {Made == Seen.Count}";
    }

    class Precise
    {
        public static string Order = "";
        static Precise() => Early += "initialised ";
        public static void Touch() { }
    }

    class Broken
    {
        public static readonly int Value = Opaque(0) == 0 ? throw new FormatException() : 1;
        static Broken() { }
    }

    enum Colour : byte { Red = 1, Green = 200 }
    record Point(int X, string Name);

    static string Early = "";

    static string Constrained<T>(T shape) where T : IShape =>
        $"{T.Kind} {shape.Grow(1)} {shape.Grow(2)} {shape.Describe(1.5)} {shape.Describe("text")} {shape.ToString()}";

    static string Pattern(object? value) => value switch
    {
        null => "null",
        int number and > 3 => $"large {number}",
        Colour colour => colour.ToString(),
        Point { X: 1 } point => (point with { X = 2 }).ToString(),
        "one" or "two" or "three" or "four" or "five" or "six" or "seven" => "word",
        IEnumerable<object> items => items.Count().ToString(),
        _ => value.GetType().Name,
    };

    static int Twice(int number) => 2 * number;
    static T Make<T>() where T : new() => new();
    static string Tagged(this string text) => $"<{text}>";

    public static void Run()
    {
        Show("constrained", (Constrained(new Square()), Constrained(new Circle()), Constrained<Circle>(Make<Ring>())));
        Show("shared", (new Cell<string>("a"), new Cell<object>("b"), new Cell<long>(3), new Cell<Cell<string>>(new("c"))));
        object?[] values = { null, 4, 2, Colour.Green, new Point(1, "p"), "six", new[] { "x" }, (int?)7, 1.5f };
        Show("patterns", string.Join(", ", values.Select(Pattern)));
        Show("nullable", ((int?)values[0], (int?)values[1], values[3] as Colour?, Colour.Green.HasFlag(Colour.Red)));
        Func<int, int> chain = new Ring().Grow;
        chain += new Square().Grow;
        chain += Twice;
        delegate*<int, int> pointer = &Twice;
        Func<string, string> generic = new Ring().Describe;
        Show("delegates", (chain(3), pointer(4), generic("g"), new Func<string>("closed".Tagged)()));
        Early += "before ";
        Precise.Touch();
        static void Initialize() => Show("class constructors", (Early.Substring(0, 18), Outcome(() => Broken.Value)));
#if NATIVE
        Initialize();
#else
        // Under Wine 8, a thread dies in the JIT once an exception has passed through the runtime.
        var thread = new System.Threading.Thread(Initialize);
        thread.Start();
        thread.Join();
#endif
        var groups = new Dictionary<Colour, List<Cell<int>>>();
        foreach (int number in Enumerable.Range(0, 9).Where(n => n != 4))
        {
            Colour key = number % 2 == 0 ? Colour.Red : Colour.Green;
            if (!groups.TryGetValue(key, out var list))
                groups[key] = list = new();
            list.Add(new(number));
        }
        Show("collections", string.Join(" ", groups.Select(group => (group.Key, group.Value.Sum(cell => cell.Value)))));
    }
}
