// A second assembly for the generics workload, so that instantiations cross assemblies.
namespace Shapes;

public struct Point
{
    public int X, Y;
}

public enum Corner : byte { North, South }

public sealed class Pair<TFirst, TSecond>(TFirst first, TSecond second)
{
    public TFirst First() => first;
    public TSecond Second() => second;
    public Pair<TSecond, TFirst> Swap() => new(second, first);
    public void NeverCalled() { }
}

public static class Geometry
{
    public static int Area(int side) => side * side;
    public static int Area(int width, int height) => width * height;
    public static long Area(long side) => side * side;
    public static T Pick<T>(T left, T right, bool first) => first ? left : right;
}
