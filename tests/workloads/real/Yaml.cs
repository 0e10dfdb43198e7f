using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using YamlDotNet.RepresentationModel;
using YamlDotNet.Serialization;
using YamlDotNet.Serialization.NamingConventions;

public class Service
{
    public string ImageName { get; set; } = "";
    public int Replicas { get; set; }
    public double Share { get; set; }
    public bool Public { get; set; }
    public List<int> Ports { get; set; } = [];
    public Dictionary<string, string> Labels { get; set; } = [];
}

static class Workload
{
    public static string Run(Random random)
    {
        string text = string.Concat(Enumerable.Range(0, 15).Select(index => $"""
            service{index}:
              imageName: "{random.Word()}:{random.Next(9)}" # pinned
              replicas: {random.Next(40)}
              share: {random.NextDouble()}
              public: {(random.Next(2) == 0 ? "true" : "false")}
              ports: [{random.Next(9999)}, 0x{random.Next(999):X}]
              labels:
                {random.Name()}: >
                  {random.Word()}
                  {random.Word()}

            """));
        var naming = CamelCaseNamingConvention.Instance;
        var services = new DeserializerBuilder().WithNamingConvention(naming).Build()
            .Deserialize<Dictionary<string, Service>>(text);
        var output = new StringWriter();
        new SerializerBuilder().WithNamingConvention(naming).Build().Serialize(output, services);
        var stream = new YamlStream();
        stream.Load(new StringReader(text));
        stream.Save(output, assignAnchors: false);
        return output.ToString();
    }
}
