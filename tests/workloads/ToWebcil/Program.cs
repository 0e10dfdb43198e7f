// ToWebcil FOLDER ASSEMBLY...: converts each with the SDK's own converter.
using System.IO;
using Microsoft.NET.WebAssembly.Webcil;

foreach (string assembly in args[1..])
{
    string output = Path.Join(args[0], Path.GetFileNameWithoutExtension(assembly) + ".wasm");
    WebcilConverter.FromPortableExecutable(assembly, output).ConvertToWebcil();
}
