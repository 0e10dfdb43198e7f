// Prints C# with a case for each public method of the vector classes and each type of element.
// A case reads its arguments from `a`, may read and write `m`, and puts its result at `r`.
using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.Arm;
using System.Runtime.Intrinsics.X86;
using System.Text.RegularExpressions;

static class Writer
{
    static readonly Type[] Elements = [typeof(byte), typeof(sbyte), typeof(short), typeof(ushort), typeof(int),
        typeof(uint), typeof(long), typeof(ulong), typeof(nint), typeof(nuint), typeof(float), typeof(double)];
    static readonly Type[] Classes = [typeof(Vector64), typeof(Vector128), typeof(Vector256), typeof(Vector512),
        typeof(Vector), typeof(Sse), typeof(Sse2), typeof(Sse2.X64), typeof(Sse3), typeof(Ssse3), typeof(Sse41),
        typeof(Sse41.X64), typeof(Sse42), typeof(AdvSimd), typeof(AdvSimd.Arm64)];
    static readonly Type[] Structs =
        [typeof(Vector64<>), typeof(Vector128<>), typeof(Vector256<>), typeof(Vector512<>), typeof(Vector<>)];
    static readonly Dictionary<string, string> Operators = new()
    {
        ["Addition"] = "+", ["Subtraction"] = "-", ["Multiply"] = "*", ["Division"] = "/", ["BitwiseAnd"] = "&",
        ["BitwiseOr"] = "|", ["ExclusiveOr"] = "^", ["Equality"] = "==", ["Inequality"] = "!=", ["LeftShift"] = "<<",
        ["RightShift"] = ">>", ["UnsignedRightShift"] = ">>>", ["UnaryNegation"] = "-", ["UnaryPlus"] = "+",
        ["OnesComplement"] = "~",
    };
    // Which NaN these give is not specified.
    static readonly Regex Computes = new("Add|Subtract|Multiply|Divi|M(in|ax)(?!Native)|Clamp|Sum|Dot|Sq|Floor|Ceil|" +
        "Round|Trunc|Narrow|Widen|Lerp|Exp(?!licit)|Log(?!ical)|Sin(?!gle)|Cos|Hypot|Sequence|Radians");
    static int count;

    static string Spell(Type type) =>
        type.IsPointer ? Spell(type.GetElementType()!) + "*"
        : type.IsGenericType ? $"{type.Namespace}.{type.Name.Split('`')[0]}<{string.Join(", ", type.GenericTypeArguments.Select(Spell))}>"
        : type.FullName!.Replace('+', '.');

    static Type ElementOf(Type type) =>
        type.HasElementType ? ElementOf(type.GetElementType()!)
        : type.IsGenericType ? ElementOf(type.GenericTypeArguments[0]) : type;

    static string Argument(ParameterInfo parameter, int stride, int? constant)
    {
        var (type, place) = (parameter.ParameterType, parameter.Position);
        string value = type.IsByRef || type.IsByRefLike ? "" : $"*({Spell(type)}*)(a + {place * stride})";
        if (type.IsPointer)
            return $"({Spell(type)})m";
        if (type.IsByRef)
            return $"{(parameter.IsOut ? "out" : "ref")} *({Spell(type.GetElementType()!)}*)(m + {(parameter.IsOut ? place * 64 : 1)})";
        if (type.IsByRefLike)
            return $"new {Spell(type)}(m, a[0] % 70)";
        if (type.IsArray)
            return $"new System.Span<{Spell(type.GetElementType()!)}>(m, a[0] % 70).ToArray()";
        if (type.IsEnum)
            return $"({Spell(type)})(a[0] % 5)";
        if (TakesConstant(parameter) && constant != null)
            return $"({Spell(type)}){constant}";
        return parameter.Name is "elementOffset" or "index" or "startIndex" ? $"({Spell(type)})(a[{place * stride}] % 19)" : value;
    }

    static bool MustBeConstant(ParameterInfo parameter) => parameter.IsDefined(typeof(ConstantExpectedAttribute));

    static bool TakesConstant(ParameterInfo parameter) => MustBeConstant(parameter) ||
        (parameter.Name is "index" or "shiftCount" && parameter.ParameterType == typeof(int));

    static string Call(MethodInfo method, string[] arguments)
    {
        string owner = Spell(method.DeclaringType!), name = method.Name;
        if (name == "op_Explicit")
            return $"({Spell(method.ReturnType)})({arguments[0]})";
        if (name.StartsWith("op_"))
            return arguments.Length == 1 ? $"{Operators[name[3..]]}({arguments[0]})"
                : $"({arguments[0]}) {Operators[name[3..]]} ({arguments[1]})";
        if (name.StartsWith("get_"))
            return $"{owner}.{name[4..]}";
        string types = method.IsGenericMethod ? $"<{string.Join(", ", method.GetGenericArguments().Select(Spell))}>" : "";
        string call = $"{owner}.{name}{types}({string.Join(", ", arguments)})";
        // The rest of these results is undefined.
        return name == "CreateScalarUnsafe" ? call + "[0]" : Regex.IsMatch(name, @"\dUnsafe") ? call + "[0]" : call;
    }

    static void WriteCase(MethodInfo method, int? constant)
    {
        var parameters = method.GetParameters();
        int stride = parameters.Length > 4 ? 8 : 64;
        string call = Call(method, [.. parameters.Select(each => Argument(each, stride, constant))]);
        Type result = ElementOf(method.ReturnType);
        Type element = parameters.Length > 0 ? ElementOf(parameters[0].ParameterType) : result;
        string body = method.ReturnType == typeof(void) ? $"{call};" : $"Runner.Put(r, {call});";
        if (Computes.IsMatch(method.Name) && (result == typeof(float) || result == typeof(double)))
            body += $" Runner.Loosen(({Spell(result)}*)r);";
        string owner = Spell(method.DeclaringType!).Split('<')[0].Split('.').Last(part => part is not ("X64" or "Arm64"));
        Console.WriteLine($"static unsafe partial class {owner}_{method.Name} {{ " +
            $"public static void {element.Name}_{count++}(byte* a, byte* m, byte* r) {{ {body} }} }}");
    }

    static IEnumerable<MethodInfo> Methods(Type type) =>
        from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly)
        where method.GetParameters().All(each => each.ParameterType != typeof(void*))
        orderby method.MetadataToken
        from made in method.IsGenericMethod
            ? Elements.Select(each => method.MakeGenericMethod(method.GetGenericArguments().Length == 1 ? [each] : [each, typeof(short)]))
            : [method]
        select made;

    static void Main()
    {
        Console.WriteLine("#pragma warning disable\nusing System.Numerics;\nusing System.Runtime.Intrinsics;");
        var instances = Structs.SelectMany(type => Elements.Select(each => type.MakeGenericType(each)));
        foreach (var method in Classes.Concat(instances).SelectMany(Methods))
        {
            var parameters = method.GetParameters();
            if (!parameters.Any(MustBeConstant))
                WriteCase(method, null);
            foreach (int constant in parameters.Any(TakesConstant) ? [0, 1, 7, 27, 200] : Array.Empty<int>())
                WriteCase(method, constant);
        }
    }
}
