using System;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

static class Workload
{
    static string Member(Random random, int index) => random.Next(6) switch
    {
        0 => $"public int M{index}(int[] a) {{ int s = {random.Next(99)}; foreach (var x in a) s += x * x; return s; }}",
        1 => $"public string M{index}(object o) => o switch {{ int n when n > {random.Next(9)} => $\"{{n}}\", string s => s, _ => \"{random.Word()}\" }};",
        2 => $"public async Task<int> M{index}() {{ try {{ await Task.Yield(); }} finally {{ P++; }} return {random.Next()}; }}",
        3 => $"public IEnumerable<T> M{index}<T>(List<T> all) {{ for (int i = 0; i < {random.Next(9)}; i++) yield return all[i]; }}",
        4 => $"public Func<int, (int, double)> M{index}(int k) => x => (x + k, {random.Next(999)}.5);",
        _ => $"public void M{index}() {{ int {random.Name()}; }}",
    };

    public static string Run(Random random)
    {
        string members = string.Join("\n", Enumerable.Range(0, 24).Select(index => Member(random, index)));
        var tree = CSharpSyntaxTree.ParseText(
            "using System; using System.Collections.Generic; using System.Threading.Tasks;\n" +
            $"public record R(int A); public class C {{ public int P {{ get; set; }}\n{members} }}");
        var options = new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary,
            optimizationLevel: OptimizationLevel.Release, concurrentBuild: false, deterministic: true);
        var core = MetadataReference.CreateFromFile(typeof(object).Assembly.Location);
        var image = new MemoryStream();
        var result = CSharpCompilation.Create("made", [tree], [core], options).Emit(image);
        return $"{result.Success} {Convert.ToHexString(SHA256.HashData(image.ToArray()))}\n" +
            $"{string.Join("\n", result.Diagnostics)}\n{tree.GetRoot().NormalizeWhitespace()}\n";
    }
}
