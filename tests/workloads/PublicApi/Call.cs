// A call that takes arrays for spans, which reflection cannot. It goes by the method's address, so
// that the JIT neither inlines nor expands it.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

sealed record Call(Type[] Inputs, Func<object?[], object?> Invoke)
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static nint Opaque(nint address) => address;

    static bool IsSpan(Type type) => type.IsByRefLike && type.Name is "Span`1" or "ReadOnlySpan`1";

    static Type Boxable(Type type) =>
        type.IsByRef ? type.GetElementType()! : IsSpan(type) ? type.GenericTypeArguments[0].MakeArrayType() : type;

    static void Load(ILGenerator code, int index, Type type)
    {
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Ldc_I4, index);
        code.Emit(OpCodes.Ldelem_Ref);
        code.Emit(type.IsByRef ? OpCodes.Unbox : OpCodes.Unbox_Any, Boxable(type));
        if (IsSpan(type))
            code.Emit(OpCodes.Newobj, type.GetConstructor([Boxable(type)])!);
    }

    static void Return(ILGenerator code, Type type)
    {
        if (IsSpan(type))
        {
            LocalBuilder span = code.DeclareLocal(type);
            code.Emit(OpCodes.Stloc, span);
            code.Emit(OpCodes.Ldloca, span);
            code.Emit(OpCodes.Call, type.GetMethod("ToArray")!);
        }
        else if (type == typeof(void))
            code.Emit(OpCodes.Ldnull);
        else
            code.Emit(OpCodes.Box, type);
        code.Emit(OpCodes.Ret);
    }

    static bool CanPass(Type type) => Values.CanMake(Boxable(type)) && (!type.IsByRef || Boxable(type).IsValueType);

    public static Call? To(MethodInfo method)
    {
        Type owner = method.DeclaringType!, result = method.ReturnType;
        Type[] declared = [.. method.GetParameters().Select(each => each.ParameterType)];
        Type[] passed = method.IsStatic ? declared : [owner.IsValueType ? owner.MakeByRefType() : owner, .. declared];
        if (method.IsAbstract || !passed.All(CanPass) || result.IsByRef || result.IsPointer || Boxable(result).IsByRefLike)
            return null;
        var wrapper = new DynamicMethod("call", typeof(object), [typeof(object[])], typeof(Call));
        ILGenerator code = wrapper.GetILGenerator();
        for (int i = 0; i < passed.Length; i++)
            Load(code, i, passed[i]);
        code.Emit(OpCodes.Ldftn, method);
        code.Emit(OpCodes.Call, typeof(Call).GetMethod(nameof(Opaque))!);
        code.EmitCalli(OpCodes.Calli, method.CallingConvention, result, declared, null);
        Return(code, result);
        return new([.. passed.Select(Boxable)], wrapper.CreateDelegate<Func<object?[], object?>>());
    }
}
