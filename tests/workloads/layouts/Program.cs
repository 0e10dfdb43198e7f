// Prints how the running runtime lays out every type of the assemblies that the arguments name: a
// line a type, as tests/tools/layouts.c prints it. Generic types are tried over several arguments.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Program
{
    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Instance |
        BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

    static readonly Type[] Samples =
    [
        typeof(string), typeof(byte), typeof(float), typeof(long), typeof(Guid), typeof(Int128),
        typeof(DayOfWeek), typeof((byte, short)), typeof(KeyValuePair<string, double>),
    ];

    static string Name(Type type) =>
        $"{type.Assembly.GetName().Name} {type.MetadataToken & 0xFFFFFF} {type.GenericTypeArguments.Length}" +
        string.Concat(type.GenericTypeArguments.Select(argument => " " + Name(argument)));

    // The low 27 bits of the fourth 32-bit word of a FieldDesc.
    static int Offset(FieldInfo field) => ((int*)field.FieldHandle.Value)[3] & 0x7FFFFFF;

    // The GC's series lie below the method table: their count, then an offset and a size for each.
    static IEnumerable<long> References(Type type)
    {
        const int ContainsReferences = 0x01000000;
        var table = (long*)type.TypeHandle.Value;
        var found = new List<long>();
        if ((((int*)table)[0] & ContainsReferences) == 0)
            return found;
        for (long series = 0; series < table[-1]; series++)
        {
            long start = table[-2 - 2 * series] - 8, size = table[-3 - 2 * series] + ((int*)table)[1];
            for (long at = start; at < start + size; at += 8)
                found.Add(at);
        }
        return found.Order();
    }

    const byte InMemory = 0xEE, InFloatRegister = 0xFF;

    // An address that ends in a zero byte, and that tells a value from a reference to one.
    static readonly long Marked = Mark((long)NativeMemory.AlignedAlloc(256, 256));

    static long Mark(long address)
    {
        *(byte*)address = InMemory;
        return address;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static long Receive<T>(T value, long integer, double real) where T : allows ref struct =>
        (integer & 0xFF) << 16 | ((long)real & 0xFF) << 8 | Unsafe.As<T, byte>(ref value);

    // Calls Receive with 0, 1, 2... in the registers of each kind, and sees which of them it took.
    static string Registers(Type type)
    {
        MethodInfo receive = typeof(Program).GetMethod(nameof(Receive), Declared)!.MakeGenericMethod(type);
        var call = (delegate*<long, long, long, double, double, double, double, double, long>)receive.MethodHandle.GetFunctionPointer();
        double Real(int number) => BitConverter.Int64BitsToDouble(BitConverter.DoubleToInt64Bits(number) | InFloatRegister);
        long answer = call(Marked, 1, 2, Real(0), Real(1), Real(2), Real(3), Real(4));
        string integers = new('i', (int)(answer >> 16));
        string reals = OperatingSystem.IsWindows() ? "" : new('f', (byte)(answer >> 8));
        if (integers != "" && (byte)answer == InMemory)
            return "by reference";
        return (byte)answer == InFloatRegister ? reals + integers : integers + reals;
    }

    static bool IsShared(Type type) => !type.IsValueType || type.GenericTypeArguments.Any(IsShared);

    static string Describe(Type type)
    {
        var fields = type.GetFields(Declared)
            .Where(field => !field.IsLiteral && !field.Attributes.HasFlag(FieldAttributes.HasFieldRVA));
        string text = "fields" + string.Concat(fields.OrderBy(field => field.MetadataToken).Select(field => $" {Offset(field)}"));
        if (!type.IsValueType)
            return text;
        int size = RuntimeHelpers.SizeOf(type.TypeHandle);
        text += $"; size {size}; references" + string.Concat(References(type).Select(at => $" {at}"));
        // A shared method would take its hidden argument through a stub that moves the registers.
        return size > 64 || IsShared(type) ? text : $"{text}; registers {Registers(type)}";
    }

    static IEnumerable<Type> Instances(Type type)
    {
        int count = type.GetGenericArguments().Length;
        for (int first = 0; first < (count == 0 ? 1 : Samples.Length); first++)
        {
            Type[] arguments = [.. Enumerable.Range(0, count).Select(index => Samples[(first + index * first) % Samples.Length])];
            Type instance;
            try
            {
                instance = count == 0 ? type : type.MakeGenericType(arguments);
            }
            catch (ArgumentException)
            {
                continue; // a constraint
            }
            yield return instance;
            // This shows the alignment, for which the runtime has rules by name.
            if (count == 0 && type.IsValueType && !type.IsByRefLike && type.Assembly == typeof(object).Assembly)
                yield return typeof(KeyValuePair<,>).MakeGenericType(typeof(byte), type);
        }
    }

    static Assembly Load(string path) =>
        path == typeof(object).Assembly.Location ? typeof(object).Assembly : Assembly.LoadFrom(path);

    static void Main(string[] paths)
    {
        using var output = new StreamWriter(Console.OpenStandardOutput());
        foreach (string path in paths)
        {
            Type[] types = Load(path).GetTypes();
            foreach (Type type in types.Where(type => type != typeof(void) && type != typeof(TypedReference)).SelectMany(Instances))
                output.WriteLine($"{Name(type)}\t{Describe(type)}\t{type}");
        }
    }
}
