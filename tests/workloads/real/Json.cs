using System;
using System.Collections.Generic;
using System.Linq;
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Newtonsoft.Json.Linq;

public enum Status { Open, Paid, Sent }

public record Line(string Item, int Count, decimal Price, double? Weight);

public class Order
{
    public Guid Id { get; set; }
    public DateTime Placed { get; set; }
    [JsonConverter(typeof(StringEnumConverter))] public Status Status { get; set; }
    public List<Line> Lines { get; set; } = [];
    public Dictionary<string, long> Tags { get; set; } = [];
}

static class Workload
{
    static Order MakeOrder(Random random) => new()
    {
        Id = new Guid(random.Next(), 1, 2, new byte[8]),
        Placed = new DateTime(2020, 1, 1, 0, 0, 0, DateTimeKind.Utc).AddSeconds(random.Next()),
        Status = (Status)random.Next(3),
        Lines = [.. Enumerable.Range(0, random.Next(5)).Select(_ => new Line(random.Word(),
            random.Next(9), random.Next(9999) / 100m, random.Next(2) == 0 ? null : random.NextDouble()))],
        Tags = new() { [random.Word()] = random.NextInt64() },
    };

    public static string Run(Random random)
    {
        var orders = Enumerable.Range(0, 20).Select(_ => MakeOrder(random)).ToList();
        string text = JsonConvert.SerializeObject(orders, Formatting.Indented);
        string again = JsonConvert.SerializeObject(JsonConvert.DeserializeObject<List<Order>>(text));
        var tree = JArray.Parse(again);
        string found = string.Join(",", tree.SelectTokens("$..Lines[?(@.Count > 4)].Item"));
        try
        {
            JToken.Parse(text[..random.Next(text.Length)]);
        }
        catch (JsonException error)
        {
            found += error.Message;
        }
        return $"{again}\n{found}\n{JToken.DeepEquals(tree, JArray.Parse(text))}\n";
    }
}
