// What System.Reflection.Metadata reads, as JSON:
//   ReadMetadata FILE    each entry of a bare .mibc, as its operands
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.Json;

using PEReader file = new(File.OpenRead(args[0]));
MetadataReader metadata = file.GetMetadataReader();
Speller speller = new(metadata);
Console.WriteLine(JsonSerializer.Serialize(Entries()));

// An entry is its group's name, then the operands of its instructions.
IEnumerable<List<object>> Entries()
{
    MethodDefinitionHandle dictionary = metadata.MethodDefinitions.Single(
        method => metadata.GetString(metadata.GetMethodDefinition(method).Name) == "AssemblyDictionary");
    return from @group in Statements(dictionary)
           from entry in Statements((MethodDefinitionHandle)(EntityHandle)@group[1])
           select entry.Select(operand => operand is EntityHandle token ? speller.Spell(token) : operand).Prepend(@group[0]).ToList();
}

List<List<object>> Statements(MethodDefinitionHandle method)
{
    List<List<object>> statements = [[]];
    BlobReader il = file.GetMethodBody(metadata.GetMethodDefinition(method).RelativeVirtualAddress).GetILReader();
    while (il.RemainingBytes > 0)
    {
        ILOpCode opcode = (ILOpCode)il.ReadByte();
        if (opcode == ILOpCode.Pop)
            statements.Add([]);
        else
            statements[^1].Add(opcode switch
            {
                ILOpCode.Ldtoken => MetadataTokens.EntityHandle(il.ReadInt32()),
                ILOpCode.Ldstr => metadata.GetUserString(MetadataTokens.UserStringHandle(il.ReadInt32())),
                ILOpCode.Ldc_i4_s => il.ReadSByte(),
                ILOpCode.Ldc_i4 => il.ReadInt32(),
                ILOpCode.Ldc_i8 => il.ReadInt64(),
                ILOpCode.Ldc_r8 => il.ReadDouble(),
                >= ILOpCode.Ldc_i4_m1 and <= ILOpCode.Ldc_i4_8 => (object)((int)opcode - (int)ILOpCode.Ldc_i4_0),
                _ => throw new InvalidDataException($"{opcode} has no place in a profile"),
            });
    }
    return statements[..^1];
}

class Speller(MetadataReader metadata) : ISignatureTypeProvider<string, object?>
{
    public string Spell(EntityHandle token)
    {
        switch (token.Kind)
        {
            case HandleKind.AssemblyReference:
                return $"[{metadata.GetString(metadata.GetAssemblyReference((AssemblyReferenceHandle)token).Name)}]";
            case HandleKind.TypeReference:
                TypeReference reference = metadata.GetTypeReference((TypeReferenceHandle)token);
                return Spell(reference.ResolutionScope) + Name(reference.Namespace, reference.Name);
            case HandleKind.TypeDefinition:
                TypeDefinition type = metadata.GetTypeDefinition((TypeDefinitionHandle)token);
                return (type.IsNested ? Spell(type.GetDeclaringType()) : "") + Name(type.Namespace, type.Name);
            case HandleKind.TypeSpecification:
                return metadata.GetTypeSpecification((TypeSpecificationHandle)token).DecodeSignature(this, null);
            case HandleKind.MemberReference:
                MemberReference member = metadata.GetMemberReference((MemberReferenceHandle)token);
                return $"{Spell(member.Parent)}::{metadata.GetString(member.Name)} {GetFunctionPointerType(member.DecodeMethodSignature(this, null))}";
            default:
                MethodSpecification instance = metadata.GetMethodSpecification((MethodSpecificationHandle)token);
                return GetGenericInstantiation(Spell(instance.Method), instance.DecodeSignature(this, null));
        }
    }

    string Name(StringHandle space, StringHandle name) => $"{metadata.GetString(space)}.{metadata.GetString(name)}";
    static string Marked(byte kind, string name) => kind == (byte)SignatureTypeKind.ValueType ? "struct " + name : name;

    public string GetArrayType(string element, ArrayShape shape) => $"{element}[{shape.Rank}:{shape.Sizes.Length}:{shape.LowerBounds.Length}]";
    public string GetByReferenceType(string element) => element + "&";
    public string GetFunctionPointerType(MethodSignature<string> signature) =>
        $"{signature.Header.RawValue} {signature.GenericParameterCount} {signature.ReturnType}({string.Join(",", signature.ParameterTypes)})";
    public string GetGenericInstantiation(string generic, ImmutableArray<string> arguments) => $"{generic}<{string.Join(",", arguments)}>";
    public string GetGenericMethodParameter(object? context, int index) => $"!!{index}";
    public string GetGenericTypeParameter(object? context, int index) => $"!{index}";
    public string GetModifiedType(string modifier, string type, bool required) => $"{type} mod({required} {modifier})";
    public string GetPinnedType(string element) => element + " pinned";
    public string GetPointerType(string element) => element + "*";
    public string GetPrimitiveType(PrimitiveTypeCode code) => code.ToString();
    public string GetSZArrayType(string element) => element + "[]";
    public string GetTypeFromDefinition(MetadataReader reader, TypeDefinitionHandle type, byte kind) => Marked(kind, Spell(type));
    public string GetTypeFromReference(MetadataReader reader, TypeReferenceHandle type, byte kind) => Marked(kind, Spell(type));
    public string GetTypeFromSpecification(MetadataReader reader, object? context, TypeSpecificationHandle type, byte kind) => Spell(type);
}
