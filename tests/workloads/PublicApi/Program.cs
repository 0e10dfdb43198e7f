// Calls the public methods of the framework's pure types with seeded arguments.
// `PublicApi SEED CALLS` prints a hash of each method's results; a further word prints every call of
// the methods whose names contain it.
using System;
using System.Buffers.Binary;
using System.Buffers.Text;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.Intrinsics;
using System.Text;
using System.Text.RegularExpressions;
using System.Text.Unicode;

static class Program
{
    // Their cost does not grow with an argument, so they get the largest numbers too.
    static readonly Type[] Bounded =
    [
        typeof(byte), typeof(sbyte), typeof(short), typeof(ushort), typeof(int), typeof(uint), typeof(long),
        typeof(ulong), typeof(nint), typeof(Int128), typeof(UInt128), typeof(Half), typeof(float), typeof(double),
        typeof(decimal), typeof(char), typeof(bool), typeof(Math), typeof(MathF), typeof(Convert), typeof(BitConverter),
        typeof(BitOperations), typeof(BinaryPrimitives), typeof(DateTime), typeof(DateTimeOffset), typeof(DateOnly),
        typeof(TimeOnly), typeof(TimeSpan), typeof(Guid), typeof(Rune), typeof(Complex), typeof(Vector2),
        typeof(Vector3), typeof(Vector4), typeof(Quaternion), typeof(Plane), typeof(Matrix3x2), typeof(Matrix4x4),
        typeof(Vector64), typeof(Vector128), typeof(CharUnicodeInfo),
    ];

    static readonly Type[] Unbounded =
    [
        typeof(string), typeof(StringBuilder), typeof(MemoryExtensions), typeof(Array), typeof(Ascii), typeof(Utf8),
        typeof(UTF8Encoding), typeof(UnicodeEncoding), typeof(UTF32Encoding), typeof(Base64), typeof(Base64Url),
        typeof(Utf8Parser), typeof(Utf8Formatter), typeof(Version), typeof(BitArray), typeof(BigInteger),
        typeof(Uri), typeof(System.Net.WebUtility), typeof(System.Net.IPAddress), typeof(System.Xml.XmlConvert),
        typeof(ISOWeek), typeof(HebrewCalendar), typeof(StringInfo), typeof(Enumerable), typeof(List<string>),
        typeof(List<int>), typeof(HashSet<string>), typeof(SortedSet<string>), typeof(Dictionary<string, string>),
        typeof(Queue<string>), typeof(ArrayList),
    ];

    static readonly Type[] Elements =
        [typeof(byte), typeof(short), typeof(char), typeof(int), typeof(ulong), typeof(float), typeof(double), typeof(string)];

    // Results that come from the clock, chance, the processor, or memory that was never written. On
    // .NET 11 the JIT compares halves by an instruction, and keeps only the sign of what the IL gives.
    static readonly Regex Unsteady = new(
        @"HashCode|Now|Today|NewGuid|Version7|Estimate|Native|Unsafe|Shuffle\b|Intern|Overlaps|CompareTo\(System.Half");

    static IEnumerable<MethodInfo> Instantiations(MethodInfo method)
    {
        if (!method.IsGenericMethodDefinition)
            return [method];
        int arity = method.GetGenericArguments().Length;
        return Elements.Select(element =>
        {
            try { return method.MakeGenericMethod([.. Enumerable.Repeat(element, arity)]); }
            catch (ArgumentException) { return null; }
        }).OfType<MethodInfo>();
    }

    static IEnumerable<MethodInfo> MethodsOf(Type type) =>
        type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly)
            .Where(method => !Unsteady.IsMatch(method.ToString()!))
            .OrderBy(method => method.MetadataToken)
            .SelectMany(Instantiations);

    static uint Hash(string text) => text.Aggregate(2166136261, (hash, each) => (hash ^ each) * 16777619);

    static string Outcome(Call call, Values values)
    {
        object?[] arguments = [.. call.Inputs.Select(values.Make)];
        string before = Values.Show(arguments);
        try { return $"{before} -> {Values.Show(call.Invoke(arguments))} {Values.Show(arguments)}"; }
        catch (Exception error) { return $"{before} -> {error.GetType().Name}"; }
    }

    static void Main(string[] words)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        var printed = new StringBuilder();
        foreach (Type type in Bounded.Concat(Unbounded))
        foreach (MethodInfo method in MethodsOf(type))
        {
            string name = $"{type.Name}: {method}";
            if ((words.Length > 2 && !name.Contains(words[2])) || Call.To(method) is not Call call)
                continue;
            var values = new Values(new Random((int)Hash(name + words[0])), Bounded.Contains(type));
            string outcomes = string.Join('\n', Enumerable.Range(0, int.Parse(words[1])).Select(_ => Outcome(call, values)));
            printed.Append(words.Length > 2 ? $"{name}\n{outcomes}\n" : $"{name} {Hash(outcomes):X}\n");
        }
        Console.Out.Write(printed);
    }
}
