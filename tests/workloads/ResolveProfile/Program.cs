// ResolveProfile PROFILE FOLDER...: loads a bare .mibc as the assembly that it is, and has the
// running runtime resolve each entry. Prints a JSON array of what it made of each.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;
using System.Text.Json;

AssemblyLoadContext.Default.Resolving += (context, name) =>
{
    if (name.Name == "System.Private.Canon")
        return context.LoadFromStream(CanonForwarder());
    string? path = args.Skip(1).Select(folder => Path.Join(folder, name.Name + ".dll")).FirstOrDefault(File.Exists);
    return path is null ? null : context.LoadFromAssemblyPath(path);
};

byte[] image = File.ReadAllBytes(args[0]);
ModuleHandle module = AssemblyLoadContext.Default.LoadFromStream(new MemoryStream(image)).ManifestModule.ModuleHandle;
Console.WriteLine(JsonSerializer.Serialize(EntryTokens(image).Select(token => Resolve(module, token))));

static string Resolve(ModuleHandle module, int token)
{
    try
    {
        RuntimeMethodHandle handle = module.ResolveMethodHandle(token);
        // Reflection refuses to describe some shared code, so ask what it is built on.
        Type runtimeHandle = typeof(RuntimeMethodHandle);
        object info = runtimeHandle.GetField("m_value", BindingFlags.Instance | BindingFlags.NonPublic)!.GetValue(handle)!;
        object Ask(string name) => runtimeHandle
            .GetMethods(BindingFlags.Static | BindingFlags.NonPublic)
            .Single(method => method.Name == name && method.GetParameters() is [{ ParameterType.Name: "IRuntimeMethodInfo" }])
            .Invoke(null, [info])!;
        return $"{Ask("GetDeclaringType")}::{Ask("GetName")}";
    }
    catch (Exception failure)
    {
        return $"FAILED {token:X8}: {failure.Message}";
    }
}

// An entry is "ldtoken method", its records, and "pop".
static IEnumerable<int> EntryTokens(byte[] image)
{
    using PEReader file = new(new MemoryStream(image));
    MetadataReader metadata = file.GetMetadataReader();
    foreach (MethodDefinition group in metadata.MethodDefinitions.Select(metadata.GetMethodDefinition))
    {
        if (metadata.GetString(group.Name) is "AssemblyDictionary" or "MibcConfig")
            continue;
        byte[] il = file.GetMethodBody(group.RelativeVirtualAddress).GetILBytes()!;
        bool atEntry = true;
        for (int at = 0; at < il.Length; at += 1 + OperandSize(il[at]))
        {
            if (atEntry)
                yield return BitConverter.ToInt32(il, at + 1);
            atEntry = il[at] == OpCodes.Pop.Value;
        }
    }
}

static int OperandSize(byte opcode) => (ILOpCode)opcode switch
{
    ILOpCode.Ldtoken or ILOpCode.Ldstr or ILOpCode.Ldc_i4 or ILOpCode.Ldc_r4 => 4,
    ILOpCode.Ldc_i8 or ILOpCode.Ldc_r8 => 8,
    ILOpCode.Ldc_i4_s => 1,
    _ => 0,
};

static MemoryStream CanonForwarder()
{
    const TypeAttributes Forwarder = (TypeAttributes)0x200000;
    MetadataBuilder metadata = new();
    StringHandle name = metadata.GetOrAddString("System.Private.Canon");
    metadata.AddModule(0, name, metadata.GetOrAddGuid(Guid.NewGuid()), default, default);
    metadata.AddAssembly(name, new Version(0, 0, 0, 0), default, default, 0, AssemblyHashAlgorithm.None);
    metadata.AddTypeDefinition(0, default, metadata.GetOrAddString("<Module>"), default,
        MetadataTokens.FieldDefinitionHandle(1), MetadataTokens.MethodDefinitionHandle(1));
    AssemblyReferenceHandle core = metadata.AddAssemblyReference(
        metadata.GetOrAddString("System.Private.CoreLib"), new Version(0, 0, 0, 0), default, default, 0, default);
    metadata.AddExportedType(Forwarder, metadata.GetOrAddString("System"), metadata.GetOrAddString("__Canon"), core, 0);
    BlobBuilder bytes = new();
    new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), new BlobBuilder()).Serialize(bytes);
    return new MemoryStream(bytes.ToArray());
}
