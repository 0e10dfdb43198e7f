// The OLD build is trained. The runtime refuses what that ran in the other, which does not use it.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

interface IShape { int Sides(); }
class Square : IShape { public int Sides() => 4; }

#if OLD
class OfClass<T> : IShape { public int Sides() => 1; }
class OfShape<T> { public static int Use() => 2; }
class OfStruct<T> { public static int Use() => 3; }
class OfAny<T> { public static int Use() => 4; }
class Methods { public static int OfShape<T>() => 5; }
struct Inner<T>;
struct Window;
class Overlaid { public static int Use() => 6; }
#else
class OfClass<T> : IShape where T : class { public int Sides() => 1; }
class OfShape<T> where T : IShape { public static int Use() => 2; }
class OfStruct<T> where T : struct { public static int Use() => 3; }
class OfAny<T> { public static int Use() => 4; }
class Methods { public static int OfShape<T>() where T : IShape => 5; }
struct Inner<T> where T : class;
ref struct Window;
[StructLayout(LayoutKind.Explicit)]
class Overlaid { [FieldOffset(0)] public object? Object; [FieldOffset(0)] public long Number; public static int Use() => 6; }
#endif

static class Program
{
    static int Count(IShape shape) => shape.Sides();

    static void Main(string[] arguments)
    {
        var squares = Enumerable.Range(0, 9).Select(each => each * 0.5).OrderBy(each => -each).GroupBy(each => (int)each);
        Console.WriteLine(string.Join(',', squares.Select(each => each.Sum())) + Count(new Square()));
#if OLD
        Count(new OfClass<int>());
        _ = OfShape<int>.Use() + OfStruct<int?>.Use() + OfAny<Inner<int>>.Use() + OfAny<Window>.Use() + Methods.OfShape<int>();
        if (arguments is ["overlaid"])
            Overlaid.Use();
#endif
        Thread.Sleep(500);
    }
}
