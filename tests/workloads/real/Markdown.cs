using System;
using System.Text;
using Markdig;

static class Workload
{
    static string Span(Random random) => random.Next(9) switch
    {
        0 => $"*{random.Word()}*",
        1 => $"**{random.Word()} _{random.Word()}_**",
        2 => $"`{random.Word()} < 1`",
        3 => $"[{random.Word()}](/{random.Name()} \"title\")",
        4 => $"~~{random.Word()}~~ &amp; <b>x</b>",
        _ => random.Word(),
    };

    static string Line(Random random) => $"{Span(random)} {Span(random)} {Span(random)}";

    static string Block(Random random) => random.Next(8) switch
    {
        0 => $"{new string('#', random.Next(1, 5))} {Line(random)}",
        1 => $"- {Line(random)}\n- [x] {Line(random)}\n  1. {Line(random)}",
        2 => $"> {Line(random)}\n> > {Line(random)}",
        3 => $"```c\n{Line(random)}\n```",
        4 => $"| a | b |\n|--:|:--|\n| {Span(random)} | {Span(random)} |",
        5 => $"{Line(random)}[^1]\n\n[^1]: {Line(random)}",
        _ => $"{Line(random)}\n{Line(random)}",
    };

    public static string Run(Random random)
    {
        var text = new StringBuilder();
        for (int block = 0; block < 60; block++)
            text.Append(Block(random)).Append("\n\n");
        var pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();
        string source = text.ToString();
        return Markdown.ToHtml(source, pipeline) + Markdown.ToPlainText(source, pipeline);
    }
}
