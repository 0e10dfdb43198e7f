// Classes, dispatch, casts, boxes, arrays and delegates. It prints the same natively as on the JIT.
using System;
using System.Collections;
using System.Collections.Generic;

interface INamed { string Name { get; } string Greet() => "hello " + Name; }
interface IPolite : INamed { string INamed.Greet() => "good day " + Name; }
interface ISource<out T> { T Next(); }
interface ISink<in T> { string Take(T item); }
interface IMapper { string Map<T>(T item); }
interface IMaker<T> { static abstract T Make(); static virtual string Kind => "plain"; }

abstract class Animal : INamed
{
    public abstract string Name { get; }
    public virtual string Sound() => "...";
    public virtual Animal Twin() => this;
    public virtual string Pair<T, U>(T a, U b) => "animal " + a + b;
}
class Dog : Animal
{
    public override string Name => "dog";
    public override string Sound() => "woof";
    public override Dog Twin() => new Dog();
    public override string Pair<T, U>(T a, U b) => "dog " + b + base.Pair(a, b);
}
class Puppy : Dog, IPolite
{
    public new virtual string Sound() => "yip";
    public override Puppy Twin() => new Puppy();
}
sealed class Pup : Puppy, INamed
{
    string INamed.Name => "pup";
    public override string Sound() => "eep";
}
class Unaware { public virtual string Name => "unaware"; }
class Adopter : Unaware, INamed { }
class Heir : Adopter { public override string Name => "heir"; }

class Overloads<T>
{
    public virtual string Of(T item) => "T";
    public virtual string Of(int item) => "int";
    public string Both(T item) => Of(item) + Of(1);
}
class Overrider<T> : Overloads<T> { public override string Of(T item) => "derived T"; }

class Kennel : ISource<Dog>, ISink<Animal>, IMapper, IMaker<Kennel>
{
    public Dog Next() => new Puppy();
    public string Take(Animal item) => item.Sound();
    public string Map<T>(T item) => typeof(T).Name + item;
    public static Kennel Make() => new Kennel();
}

struct Counter : INamed, IMapper
{
    public int Count;
    public string Label;
    public string Name => Label + ++Count;
    public string Map<T>(T item) => Label + item;
    public Wide Widen(long more) => new Wide(Count, more, Label);
}
record struct Wide(long A, long B, string C);
record Person(string First, int Age);
struct Plain { public byte Small; public double Real; public string? Text; public Wide Inner; }
enum Colour { Red, Green = 5, Blue = -1 }
[Flags] enum Access : byte { Read = 1, Write = 2 }

static class Statics<T> { public static List<T> Items = new(); public static Wide Value; }

static class Program
{
    [ThreadStatic] static string? perThread;

    static void Say(object? value) => Console.WriteLine(value);
    static Wide Stretch(this string text, long more) => new Wide(text.Length, more, text);
    static Wide Build(long more) => new Wide(1, more, "static");
    static string Made<T>() where T : IMaker<T>, new() => T.Kind + T.Make() + new T();
    static string Named<T>(T item) where T : INamed => item.Name + item.Name + item.Greet();

    static void Dispatch()
    {
        foreach (Animal animal in new Animal[] { new Dog(), new Puppy(), new Pup() })
        {
            INamed named = animal;
            Say(animal.Sound() + (animal as Puppy)?.Sound() + named.Name + named.Greet());
            Say(animal.Twin() + animal.Pair(1, "x") + animal.Pair(2.5, 'c'));
        }
        Say(((INamed)new Adopter()).Name + ((INamed)new Heir()).Name);
        Say(new Overrider<int>().Both(3));
        ISource<object> source = new Kennel();
        ISink<Puppy> sink = new Kennel();
        Say(sink.Take((Puppy)source.Next()));
        foreach (IMapper mapper in new IMapper[] { new Kennel(), new Counter { Label = "c" } })
            Say(mapper.Map(7L) + mapper.Map("text"));
        Say(Made<Kennel>() + Named(new Counter { Label = "n" }) + Named(new Pup()));
    }

    static void Casts()
    {
        object?[] all = { null, new Pup(), "text", 1, Colour.Red, new int[1], new uint[1], new Colour[1],
            new string[1], new Dog[1], new Dog[1][], new int[1, 1], new Kennel(), new List<Dog>(),
            new Func<Dog>(() => new Dog()), new Counter() };
        foreach (object? item in all)
        {
            bool[] answers = { item is Animal, item is INamed, item is string, item is int, item is Colour,
                item is Enum, item is ValueType, item is Array, item is int[], item is object[],
                item is Animal[], item is INamed[][], item is int[,], item is IList<int>,
                item is IEnumerable<Animal>, item is IReadOnlyList<object>, item is IList,
                item is ISource<Animal>, item is ISink<Dog>, item is ISink<object>, item is Func<Animal>,
                item is IComparable<int>, item is int? };
            foreach (bool answer in answers)
                Console.Write(answer ? 'y' : '.');
            Say(item?.GetType());
        }
    }

    static void Boxes()
    {
        INamed boxed = new Counter { Label = "b" };
        Say(boxed.Name + boxed.Name + ((Counter)boxed).Count);
        Wide? some = new Wide(1, 2, "three"), none = null;
        object? first = some, second = none;
        Say((Wide?)first + "|" + (Wide?)second + "|" + (byte?)(object)(byte)4);
        Say((int)(object)Colour.Green + " " + (Colour)(object)(-1) + (Colour)9 + (Access)3);
        Say($"{Colour.Green} {Access.Write:D} {Access.Read.HasFlag(Access.Write)}");
        Plain a = new() { Small = 1, Real = double.NaN, Text = new string('x', 2), Inner = new(1, 2, "") }, b = a;
        b.Text = "xx";
        Say(a.Equals(b) + " " + (a.GetHashCode() == b.GetHashCode()) + a.Equals(new Plain()) + a.Equals(1));
        Person person = new("Ada", 36);
        Say(person with { Age = 37 } + " " + (person == new Person("Ada", 36)));
    }

    static void Arrays()
    {
        int[] primes = { 2, 3, 5, 7, 11, 13 };
        int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
        string[,] words = new string[2, 2];
        words[1, 0] = primes[4].ToString();
        Say(grid[1, 2] + " " + grid.GetLength(1) + grid.Rank + grid.Length + words[1, 0]);
        int[] copy = (int[])primes.Clone();
        Array.Copy(copy, 0, copy, 1, 4);
        Array.Reverse(copy);
        object[] boxes = new object[6];
        Array.Copy(copy, boxes, 6);
        Array.Copy(boxes, 1, primes, 0, 2);
        Say(string.Join(",", boxes) + " " + string.Join(",", primes[..3]));
        IList<Animal> animals = new Dog[] { new Dog(), new Pup() };
        foreach (Animal animal in animals)
            Say(animal.Name + animals.Count + animals.IndexOf(animal));
        foreach (object item in (IEnumerable)grid)
            Console.Write(item);
        Wide[] wides = new Wide[3];
        wides[1] = new Wide(1, 2, words[1, 0] + "!");
        Array.Resize(ref wides, 2000);
        Say(wides[1]);
    }

    static void Delegates()
    {
        Counter counter = new() { Count = 4, Label = "value" };
        Func<long, Wide>[] makers = { Build, "closed".Stretch, counter.Widen, more => new Wide(counter.Count, more, "") };
        foreach (Func<long, Wide> make in makers)
            Say(make(9) + " " + make.Target);
        Animal dog = new Dog();
        Func<string> sound = dog.Sound, greet = ((INamed)dog).Greet;
        Func<int, int, string> pair = dog.Pair;
        Say(sound() + greet() + pair(1, 2) + (sound == dog.Sound) + (sound == greet) + (makers[0] == Build));
        Func<long, Wide>? chain = null;
        for (int i = 0; i < 3; i++)
        {
            int own = i;
            chain += more => { Say(own); return new Wide(own, more, "chain"); };
        }
        chain += Build;
        Say(chain!(5));
        chain -= Build;
        Say(chain!(6) + " " + chain.GetInvocationList().Length);
    }

    static IEnumerable<string> Count(int end)
    {
        try
        {
            for (int i = 0; i < end; i++)
                yield return "#" + i;
        }
        finally { Say("done"); }
    }

    static void Main()
    {
        Statics<string>.Items.Add(new string('s', 3));
        Statics<int>.Value = new Wide(1, 2, new string('w', 2));
        perThread = new string('t', 4);
        Dispatch();
        Casts();
        Boxes();
        Arrays();
        Delegates();
        foreach (string item in Count(3))
            Say(item);
        Say(Statics<string>.Items[0] + Statics<int>.Items.Count + Statics<int>.Value + perThread);
    }
}
