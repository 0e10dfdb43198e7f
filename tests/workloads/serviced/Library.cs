// A dependency in two builds. The newer one keeps every signature, and changes all that code
// compiled against the older one could have taken for granted.
using System;
using System.Collections.Generic;

namespace Library;

public class Base
{
    byte first = 1;
#if NEWER
    long added = 2;
    string more = "more";
    public override string ToString() => $"{first} {added} {more}";
    public virtual string Name() => "base";
    public virtual string Show<T>(T value) => $"base {value}";
#else
    public override string ToString() => $"{first}";
    public string Name() => "base";
    public string Show<T>(T value) => $"base {value}";
#endif
    public int Visible = 3;
    public static Base Make() => new Derived();
}

class Derived : Base
{
#if NEWER
    public override string Name() => "derived";
    public override string Show<T>(T value) => $"derived {value}";
#endif
}

public struct Grows(int seed)
{
#if NEWER
    string text = $"<{seed}>";
    long wide = seed * 3L;
    public readonly string Text => text + wide;
#else
    public readonly string Text => "";
#endif
    public int Seed = seed;
}

// Keeps its size and changes its registers.
public readonly struct Retyped(int x, int y)
{
#if NEWER
    readonly float first = x, second = y;
#else
    readonly int first = x, second = y;
#endif
    public int Sum => (int)(first + second);
}

#if NEWER
public enum Wide : long { Small = 1 }
#else
public enum Wide : byte { Small = 1 }
#endif

public struct Counter
{
    public int Count;
#if NEWER
    public override string ToString() => $"shown {++Count}";
#endif
}

public static class Settings
{
#if NEWER
    public static long Before = 5;
    [ThreadStatic]
#endif
    public static int Level;

    public static Wide Widest => unchecked((Wide)(-1));
    public static int Answer() =>
#if NEWER
        42;
#else
        7;
#endif
}

public class Box<T>(T value)
{
#if NEWER
    readonly List<T> history = [value];
    public static string Label = "newer";
    public string Describe() => $"{history.Count} of {value}";
#else
    public string Describe() => $"{value}";
#endif
    public static string Shared = "shared";
    public T Value => value;
    public int Uses;
    public int Use() => ++Uses;
}

// Its fields are public, but nobody outside can have relied on their names.
struct Hidden(int number)
{
#if NEWER
    public float Renamed = number;
    public override readonly string ToString() => $"{Renamed}";
#else
    public int Number = number;
    public override readonly string ToString() => $"{Number}";
#endif
}

public static class Inside
{
    public static string Use() => new Queue<Hidden>([new(4), new(5)]).Dequeue().ToString();
}

public static class Late<T>
{
#if NEWER
    static Late() => Console.WriteLine("initialized");
#endif
    public static T Echo(T value) => value;
}

public static class Relaxed<T>
{
    public static string Unread = typeof(T).Name;
#if NEWER
    static Relaxed() => Console.WriteLine("no longer relaxed");
#endif
    public static T Echo(T value) => value;
}
