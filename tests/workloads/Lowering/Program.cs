// What lowering decides for itself: when a struct is copied, which method a constrained call
// reaches, what is inlined or folded, and when a class constructor runs.
using System;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

struct Large(long a, string b, long c, double d)
{
    public long A = a;
    public string B = b;
    public long C = c;
    public double D = d;
    public override readonly string ToString() => $"({A} {B} {C} {D})";
}

interface ICount<T>
{
    int Bump(T by);
    string Default() => $"default {Bump(default!)}";
    string Generic<U>(U other);
}

struct Tally<T> : ICount<T>
{
    public int Count;
    public int Bump(T by) => ++Count;
    public string Generic<U>(U other) => $"{typeof(T).Name} {typeof(U).Name} {++Count}";
    public override string ToString() => $"tally {++Count}";
}

// In shared code the two interfaces are one.
struct Twice : ICount<string>, ICount<int[]>
{
    int count;
    public int Bump(string by) => ++count;
    int ICount<int[]>.Bump(int[] by) => count += 100;
    public string Default() => $"own {++count}";
    public string Generic<U>(U other) => $"{typeof(U).Name} {++count}";
}

interface ITake<in T> { string Take(T value); }
struct TakesAny : ITake<object> { public int Uses; public string Take(object value) => $"{value} {++Uses}"; }

interface IMake<T> { static abstract T Make(); static virtual string Kind => "plain " + typeof(T).Name; }
class Maker : IMake<string> { public static string Make() => "made"; }
class InheritsMaker : Maker;
struct Wraps<T> : IMake<T?> { public static T? Make() => default; public static string Kind => "wraps " + typeof(T).Name; }

class Failure<T> : Exception;
class Eager<T> { static Eager() => Console.WriteLine($"eager {typeof(T).Name}"); public static int Tiny() => 1; }
struct EagerValue { static EagerValue() => Console.WriteLine("eager value"); public readonly int Tiny() => 2; }
static class Meddler { public static readonly int Number; static Meddler() { Program.Shared.A = 99; Number = 1; } }
class PerThread<T> { [ThreadStatic] public static T? Value; [ThreadStatic] public static int Count; public static Large Kept; }
class Animal { public virtual string Say<T>(T word) => $"animal {word}"; public virtual string Name() => "animal"; }
class Dog : Animal { public override string Say<T>(T word) => $"dog {word} {base.Say(word)}"; public override string Name() => "dog"; }
enum Small : sbyte { Low = -3 }
ref struct Stacked : IDisposable { public int Uses; public void Dispose() => Uses++; }

static class Program
{
    public static Large Shared = new(1, "one", 2, 3);

    static void Show(object? value) => Console.WriteLine(value ?? "null");

    static void Try(Action action)
    {
        try { action(); Show("no exception"); }
        catch (Exception error) { Show(error.GetType().Name); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static string Both(Large a, Large b) => $"{a} {b}";
    [MethodImpl(MethodImplOptions.NoInlining)] static string With(Large a, int b) => $"{a} {b}";
    [MethodImpl(MethodImplOptions.NoInlining)] static T Opaque<T>(T value) => value;
    static Large Change(ref Large large) { large.A++; return large; }
    static long Spoil(Large large, ref Large other) { other.A = -1; return large.A; }
    static int Set(ref long target) { target = 77; return 0; }
    static byte Narrow(int number) => (byte)number;

    static void Copies()
    {
        Large local = new(1, "a", 2, 3);
        Large[] array = [local, local];
        Show(With(Shared, Meddler.Number));
        Show(Both(local, Change(ref local)));
        Show(With(array[0], Set(ref array[0].A)));
        Show(With(local, (int)(local.C = 8)));
        Show(With(local, Interlocked.Increment(ref local.A) > 0 ? 1 : 0));
        (array[0], array[1]) = (array[1], array[0]);
        local = new Large(local.C, local.B, local.A, local.D);
        Show(Both(array[0], array[1]) + local);
        for (int i = 0; i < 3; i++)
            Show(Spoil(local, ref local) + Narrow(300 + i) + Both(i == 1 ? local : array[0], Change(ref array[0])));
        Try(() => With(Opaque<Large[]?>(null)![0], Eager<byte>.Tiny()));
    }

    static string Counts<S, T>(S value) where S : ICount<T> =>
        $"{value.Bump(default!)} {value.Default()} {value.Generic("x")} {value.Generic(1)} {value.ToString()} {value.Bump(default!)} {value.GetType().Name}";

    static string Takes<S>(S value) where S : ITake<string> => value.Take("a") + value.Take("b");
    static string Makes<M, T>() where M : IMake<T> => $"{M.Make()} {M.Kind} {new Func<T>(M.Make)()}";
    static T Sum<T>(ReadOnlySpan<T> all) where T : INumber<T> { T sum = T.Zero; foreach (T each in all) sum += each * T.CreateTruncating(3); return sum; }
    static string Objects<T>(T a, T b) => $"{a!.Equals(b)} {a.GetHashCode() == b!.GetHashCode()} {a.ToString()}";
    static void Disposes<T>(ref T value) where T : IDisposable, allows ref struct { if (value is not null) value.Dispose(); }

    static void Constrained()
    {
        Show(Counts<Tally<int>, int>(default));
        Show(Counts<Tally<string>, string>(default));
        Show(Counts<Twice, int[]>(default));
        Show(Counts<Twice, string>(default));
        Show(Counts<ICount<string>, string>(new Tally<string>()));
        Show(Takes(new TakesAny()));
        Show(Makes<Maker, string>() + Makes<InheritsMaker, string>() + Makes<Wraps<int>, int>() + Makes<Wraps<Dog>, Dog?>());
        Show($"{Sum<byte>([100, 9])} {Sum<double>([1.5, 2])} {Sum<decimal>([1.5m])} {Sum<Int128>([long.MaxValue, 1])}");
        Show(Objects(Small.Low, Small.Low) + Objects<int?>(1, null) + Objects((1, "a"), (1, "a")) + Objects(new TakesAny(), default));
        Stacked stacked = default;
        Disposes(ref stacked);
        Show(stacked.Uses);
    }

    static string Tests<T>(T value) =>
        $"{value == null} {value is int} {value is int?} {value is string} {value is IComparable} {(value is long wide ? wide : 0)} " +
        $"{typeof(T).IsValueType} {typeof(T).IsEnum} {typeof(T).IsPrimitive} {typeof(T) == typeof(string)} {typeof(T) != typeof((int, string))} " +
        $"{typeof(List<T>) == typeof(List<object>)} {RuntimeHelpers.IsReferenceOrContainsReferences<T>()} {Unsafe.SizeOf<T>()} {default(T) is null}";

    static U Converts<T, U>(T value) => (U)(object)value!;
    static bool Is<T>(object? value) => value is T;

    static string Catches<T>(Exception thrown)
    {
        try
        {
            try { throw thrown; }
            catch (Failure<T>) { return "own"; }
            catch (Failure<List<T>>) { throw; }
        }
        catch (Exception other) { return other.GetType().GenericTypeArguments[0].Name; }
    }

    static void Generics()
    {
        Show(string.Join("\n", Tests(1), Tests(2L), Tests<int?>(null), Tests<int?>(3), Tests("s"), Tests<object?>(null),
            Tests(Small.Low), Tests((1, "a")), Tests((1, new object())), Tests<(int, string)?>(null), Tests<nint>(4)));
        Show($"{Converts<Small, sbyte>(Small.Low)} {Converts<int, int?>(4)} {Converts<int?, int>(5)} {Converts<(int, string), (int, string)?>((1, "b"))}");
        Try(() => Converts<int, long>(1));
        Try(() => Converts<int?, int>(null));
        Show($"{Is<(int, string)?>((1, "a"))} {Is<int?>(null)} {Is<int>(Small.Low)} {Is<sbyte[]>(new Small[1])} {Is<IEnumerable<object>>(new string[1])}");
        Show(Catches<string>(new Failure<string>()) + Catches<object>(new Failure<string>()) + Catches<int>(new Failure<List<int>>()));
    }

    static string Keeps<T>(T value)
    {
        for (int i = 0; i < 3; i++)
            (PerThread<T>.Value, PerThread<T>.Kept.A) = (value, PerThread<T>.Kept.A + ++PerThread<T>.Count + Eager<T>.Tiny());
        return $"{PerThread<T>.Value} {PerThread<T>.Count} {PerThread<T>.Kept.A}";
    }

    static void Statics()
    {
        Show("before");
        Show(default(EagerValue).Tiny());
        Show(Keeps("a") + Keeps<object>(1) + Keeps(2.5) + Keeps((1, "b")));
        var other = new Thread(() => Show(Keeps("c")));
        other.Start();
        other.Join();
    }

    static string Extends(this string? text) => text ?? "none";

    static void Delegates()
    {
        Animal animal = Opaque<Animal>(new Dog());
        Func<string>[] all = [animal.Name, new Tally<string>().ToString, "text".ToUpper, Opaque<string?>(null).Extends, 5.ToString];
        foreach (Func<string> each in all)
            Show($"{each()} {each()} {each.Method.Name} {each.Target}");
        Func<string, string> says = animal.Say;
        Predicate<string> holds = new List<string> { "a" }.Contains, same = holds.Invoke;
        Show($"{says("woof")} {animal.Say(3)} {holds("a")} {same("b")} {holds.Method.DeclaringType} {holds == new Predicate<string>(((List<string>)holds.Target!).Contains)}");
        Try(() => Show(new Func<string>(Opaque<string?>(null)!.ToUpper)));
        Expression<Func<List<Large>, long>> tree = list => list[0].A + Opaque(PerThread<string>.Kept).C;
        Show(tree);
    }

    static void Memory()
    {
        ReadOnlySpan<short> constants = [1, -2, 3, 4];
        ref short first = ref MemoryMarshal.GetReference(constants);
        Show($"{Unsafe.Add(ref first, 3)} {Unsafe.ReadUnaligned<int>(ref Unsafe.As<short, byte>(ref first))} {Unsafe.ByteOffset(ref first, ref Unsafe.Add(ref first, 2))}");
        Show($"{Unsafe.BitCast<Small, byte>(Small.Low)} {Unsafe.BitCast<float, uint>(-1)} {Unsafe.BitCast<(int, int), double>((0, 1 << 30))} {Unsafe.IsNullRef(ref Unsafe.NullRef<int>())}");
        Try(() => Unsafe.BitCast<int, long>(1));
        var grid = (Large[,])Array.CreateInstance(typeof(Large), [2, 3], [-1, 5]);
        grid[0, 7].A = 4;
        Show(grid[0, 7]);
        Try(() => Show(grid[1, 5]));
        object[,] names = new string[1, 2];
        names[0, 1] = "fits";
        Try(() => names[0, 0] = 1);
        object[] vector = new string[1];
        Try(() => vector[0] = 1);
        Try(() => Volatile.Write(ref vector[0], "a"));
        Try(() => vector[1] = null!);
        Show($"{(float)Opaque(0x8000008000000001UL)} {Math.Abs(Opaque(-0.0))} {Opaque(7.5f) % 2} {BitOperations.RotateLeft(Opaque(3UL), 127)}");
    }

    static void Main()
    {
        foreach (Action part in new[] { Copies, Constrained, Generics, Statics, Delegates, Memory })
            part();
    }
}
