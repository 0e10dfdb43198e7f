// The order in which filters, handlers and finally blocks run, and the runtime's own exceptions.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

class Failure<T>(T detail) : Exception("failure " + detail) { }
class Holder { public int Number; public virtual int Get() => Number; }
class Unmade { public Unmade() => throw new Failure<int>(5); }
struct UnmadeValue { public UnmadeValue() => throw new Failure<int>(6); }
class Private { Private() { } }
class Outer { public static class Inner<T> { public static int Value = int.Parse("y"); static Inner() { } } }
static class Broken { public static int Value = int.Parse("x"); static Broken() { } }

static class Program
{
    static void Say(string text) => Console.WriteLine(text);

    static bool Ask(string name, bool answer)
    {
        Say("filter " + name + answer);
        return answer;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Same<T>(T value) => value;

    static bool Throw<T>(T detail, int depth)
    {
        string own = "frame " + depth;
        try { return depth == 0 ? throw new Failure<T>(detail) : Throw(detail, depth - 1); }
        finally { Say("finally " + own); }
    }

    static void FiltersRunBeforeFinallies()
    {
        try
        {
            try { Throw(1, 2); }
            catch (Failure<string>) { Say("wrong type"); }
            catch (Exception e) when (Ask(e.Message, false)) { Say("wrong verdict"); }
            finally { Say("inner finally"); }
        }
        catch (Failure<int> e) when (Ask("outer", true)) { Say("caught " + e.Message); }
    }

    static void AFilterThatThrowsDeclines()
    {
        try { Throw("first", 0); }
        catch (Exception) when (Throw("in filter", 1)) { Say("wrong"); }
        catch (Exception e) when (Recovers()) { Say("caught " + e.Message); }
    }

    static bool Recovers()
    {
        try { return Throw(2.5, 0); }
        catch (Failure<double>) { return true; }
    }

    static void HandlersThrow()
    {
        try
        {
            try
            {
                try { Throw('a', 0); }
                catch (Failure<char>) { Throw('b', 1); }
                catch (Exception) { Say("a sibling must not see it"); }
                finally { Throw('c', 0); }
            }
            catch (Exception e)
            {
                try { Throw('d', 0); }
                catch (Exception inner) { Say(e.Message + ", " + inner.Message); }
                try { throw; }
                finally { Say("around the rethrow"); }
            }
        }
        catch (Exception e) { Say("last " + e.Message); }
    }

    static void AFinallyThrowsOnTheWayOut()
    {
        try
        {
            try { Say("body"); }
            finally { Throw(0L, 0); }
        }
        catch (Exception e) { Say(e.Message); }
    }

    static int Swallow(int turn)
    {
        try { return turn % 3 == 0 ? Same<Holder?>(null)!.Number : 10 / Same(turn % 3 - 1); }
        catch (SystemException e) { return e.Message.Length; }
    }

    // These live in preserved registers while exceptions pass below.
    static void RegistersSurvive()
    {
        string a = Same("a") + 1, b = Same("b") + 2, c = Same("c") + 3;
        long sum = 0;
        for (int turn = 0; turn < 30; turn++)
            sum = sum * 3 + Swallow(turn) + a.Length + b.Length + c.Length;
        Say(a + b + c + sum);
    }

    static void AfterStackalloc()
    {
        Span<int> numbers = stackalloc int[Same(100)];
        numbers.Fill(7);
        try { Throw(numbers.Length, 1); }
        catch (Exception e) { Say(e.Message + numbers[99]); }
    }

    static void Show(Action action)
    {
        try { action(); Say("nothing"); }
        catch (Exception e) { Say(e.GetType().Name + ": " + e.Message + e.InnerException?.Message); }
    }

    static void Faults()
    {
        Holder? none = null;
        object[] strings = new string[1];
        Show(() => none!.Number = 1);
        Show(() => none!.Get());
        Show(() => Same<Action?>(null)!());
        Show(() => throw Same<Exception?>(null)!);
        Show(() => Same(new int[2])[Same(2)] = 1);
        Show(() => strings[Same(-1)] = "");
        Show(() => strings[0] = new Holder());
        Show(() => Same(new object[1, 1])[0, Same(1)] = 1);
        Show(() => Same<object[,]>(new string[1, 1])[0, 0] = 1);
        Show(() => Same(new byte[Same(-1)]));
        Show(() => Same(checked(Same(int.MaxValue) + 1)));
        Show(() => Same(Same(int.MinValue) / Same(-1)));
        Show(() => Same((Holder)Same<object>("text")));
        Show(() => Same((long)Same<object>(1)));
        Show(() => Same((int)Same<object?>(null)!));
        Show(() => Same(Same<int?>(null)!.Value));
        Show(() => "abc".Substring(Same(5)));
        Show(() => ArgumentNullException.ThrowIfNull(none));
        Show(() => System.Threading.Monitor.Exit(strings));
        Show(() => Same(Broken.Value));
        Show(() => Same(Broken.Value));
        Show(() => Same(new byte[Same(1L << 40)]));
        Show(() => Same(Outer.Inner<int>.Value));
        Show(() => Activator.CreateInstance<Unmade>());
        Show(() => Activator.CreateInstance<UnmadeValue>());
        try { Activator.CreateInstance<Private>(); }
        catch (MissingMethodException) { Say("no public constructor"); }
        Show(() => ExceptionDispatchInfo.Capture(new Failure<int>(3)).Throw());
        Say(new InvalidOperationException("outer", new Failure<int>(4)).ToString());
    }

    static void Main()
    {
        FiltersRunBeforeFinallies();
        AFilterThatThrowsDeclines();
        HandlersThrow();
        AFinallyThrowsOnTheWayOut();
        RegistersSurvive();
        AfterStackalloc();
        Faults();
    }
}
