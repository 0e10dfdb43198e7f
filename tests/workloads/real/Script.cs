using System;
using Jint;

static class Workload
{
    public static string Run(Random random)
    {
        string script = $$"""
            class Shape {
                constructor(name, side) { this.name = name; this.side = side; }
                get area() { return this.side ** 2 / {{random.Next(2, 9)}}; }
            }
            const fibonacci = n => n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
            const shapes = [];
            for (let i = 0; i < {{random.Next(20, 40)}}; i++)
                shapes.push(new Shape(`{{random.Word()}}-${i % 7}`, (i * {{random.Next(3, 99)}}) % 13));
            const totals = new Map();
            for (const { name, area } of shapes.filter(shape => shape.side > 2))
                totals.set(name, (totals.get(name) ?? 0) + area);
            let caught;
            try { null.{{random.Name()}}; } catch (error) { caught = error.message; }
            JSON.stringify({
                totals: [...totals].sort((a, b) => b[1] - a[1]),
                words: "{{random.Word()}} {{random.Word()}}".split(" ").map(w => w.toUpperCase().padStart(9, ".")),
                number: fibonacci({{random.Next(8, 12)}}).toString(2) + Math.sqrt({{random.Next()}}).toFixed(4),
                parsed: JSON.parse('{"a": [1, 2.5, null]}'),
                caught,
            });
            """;
        return new Engine().Evaluate(script).AsString() + "\n";
    }
}
