// Loops whose calls go to targets that the argument chooses, so that a profile from one argument
// misleads for another. With STALE, other calls stand at the same places.
using System;
using System.Collections.Generic;
using System.Linq;

record struct Wide(long A, double B, string C);

interface IStep
{
    int Next(int number);
    Wide Widen(Wide value, ref int count) => value with { A = ++count };
}

interface IOther { int Next(int number); }
interface IMakes<out T> { T Make(); }

class Plain : IStep, IMakes<string>
{
    public virtual int Next(int number) => number + 1;
    public string Make() => "plain";
}

class Inherits : Plain;
class Overrides : Plain { public override int Next(int number) => number * 3; }
class Hides : Plain { public new int Next(int number) => -1; }
class Again : Plain, IStep { int IStep.Next(int number) => number ^ 5; }
class Throws : IStep { public int Next(int number) => 100 / (number & 3); }
class Unrelated : IOther { public int Next(int number) => 77; }

struct Counts : IStep, IMakes<object>
{
    int calls;
    public int Next(int number) => number + ++calls;
    public Wide Widen(Wide value, ref int count) => new(count += 2, value.B + calls, value.C + "s");
    public object Make() => calls++;
}

struct Shared<T> : IStep { public int Next(int number) => number + typeof(T).Name.Length; }

interface INamed { string Name { get; } }
class Cat : INamed { public string Name => "cat"; }
class Dog : INamed { public virtual string Name => "dog"; }
class Puppy : Dog { public override string Name => "puppy"; }

static class Program
{
    static readonly int Modulus = 1000;
    static readonly long Late = Peek();
    static readonly int AfterPeek = 7;

    static long Peek()
    {
        long sum = 0;
        for (int i = 0; i < 3; i++)
            sum += AfterPeek + Modulus;
        return sum;
    }

    static int Twice(int number) => 2 * number;
    static int Shifted(this string text, int number) => number + text.Length;

#if STALE
    static int Steps(IStep? unused, IOther other)
    {
        int number = 0;
        for (int i = 0; i < 40; i++)
            number = other.Next(number);
        return number;
    }
#else
    static int Steps(IStep? step, IOther unused)
    {
        int number = 0;
        for (int i = 0; i < 40; i++)
            number = step!.Next(number);
        return number;
    }
#endif

    static int Virtuals(Plain first, Plain second)
    {
        int number = 0;
        for (int i = 0; i < 40; i++)
            number = (i % 3 == 0 ? first : second).Next(number) % Modulus + AfterPeek;
        return number;
    }

    static string Widens(IStep step)
    {
        var (value, count) = (new Wide(1, 2, ""), 0);
        for (int i = 0; i < 20; i++)
            value = step.Widen(value, ref count);
        return $"{value} {count}";
    }

    static string Makes(IMakes<object> maker)
    {
        string text = "";
        for (int i = 0; i < 20; i++)
            text += maker.Make();
        return text;
    }

    static int Invokes(Func<int, int> step)
    {
        int number = 1;
        for (int i = 0; i < 40; i++)
            number = step(number) % Modulus;
        return number;
    }

    static int Sums(IEnumerable<int> numbers, int rarely)
    {
        int sum = 0;
        foreach (int number in numbers)
            sum += number == rarely ? Twice(sum) : number;
        return sum;
    }

    static string Names(INamed? named) => named!.Name + (named as Dog)?.Name;

    static void Put<T>(T[] items, int index, T item) => items[index] = item;

    // The array may be one of a derived type.
    static int Stores(Dog?[] dogs, Dog? dog, int count)
    {
        int stored = 0;
        for (; stored < count; stored++)
            Put(dogs, stored, stored == 0 ? null : dog);
        return Array.LastIndexOf(dogs, dog);
    }

    static int Casts<T>(object? item) where T : class
    {
        int sum = 0;
        for (int i = 0; i < 20; i++)
            sum += (item is Dog ? 1 : 0) + (item is T ? 2 : 0) + (item is string ? 4 : ((Plain?)item)?.Next(i) ?? 8);
        return sum;
    }

    // Changing the stack makes its enumerator throw, through a helper that is given its address.
    static int Walks(Stack<int> stack, int changesAt)
    {
        int sum = 0;
        foreach (int number in stack)
            sum += number == changesAt ? stack.Pop() : number;
        return sum;
    }

    static IEnumerable<int> Yields()
    {
        for (int i = 0; i < 40; i++)
            yield return i;
    }

    static void Show<T>(Func<T> run)
    {
        try { Console.WriteLine(run()); }
        catch (Exception thrown) { Console.WriteLine(thrown.GetType().Name); }
    }

    static void Main(string[] choices)
    {
        foreach (int choice in choices.Select(int.Parse))
        {
            T Pick<T>(params T[] all) => all[choice % all.Length];
            Plain Class() => Pick(new Plain(), new Inherits(), new Overrides(), new Hides(), new Again());
            Func<int, int> closure = number => number + choice;
            int[] numbers = [.. Yields()];
            Show(() => Steps(Pick<IStep?>(Class(), new Counts(), new Shared<string>(), new Throws(), new Again(), null), new Unrelated()));
            Show(() => Virtuals(Class(), Pick(new Overrides(), new Plain())));
            Show(() => Widens(Pick<IStep>(new Counts(), Class())));
            Show(() => Makes(Pick<IMakes<object>>(Class(), new Counts())));
            Show(() => Invokes(Pick(closure, Class().Next, Twice, "abc".Shifted, closure + Twice, new Counts().Next, null!)));
            Show(() => Names(choice switch { 0 => new Cat(), 1 => new Dog(), 2 => new Puppy(), _ => null }));
            Show(() => Stores(choice % 2 == 0 ? new Dog[4] : new Puppy[4], choice < 2 ? null : choice < 4 ? new Dog() : new Puppy(), choice));
            Show(() => Casts<Plain>(Pick<object?>(Class(), null, "text", new Overrides(), 5)));
            Show(() => Walks(new(numbers), choice - 2));
            Show(() => Sums(Pick(Yields(), numbers.ToList(), numbers, numbers.ToHashSet(), numbers.Where(n => n > 2)), choice - 1));
        }
        Console.WriteLine(Late);
    }
}
