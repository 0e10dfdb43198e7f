// An ASP.NET Core app on loopback. It prints its address, and serves until /stop is asked for.
using System;
using System.Linq;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Logging.ClearProviders();
builder.WebHost.UseUrls(builder.Configuration["urls"] ?? "http://127.0.0.1:0");
WebApplication app = builder.Build();
app.MapGet("/orders/{count:int}", (int count) =>
    Enumerable.Range(1, count).Select(id => new Order(id, "tea", 2.5m * id, DateTime.UnixEpoch.AddDays(id))));
app.MapGet("/fail", string () => throw new InvalidOperationException());
app.MapGet("/stop", app.Lifetime.StopApplication);
await app.StartAsync();
Console.WriteLine(app.Urls.First());
await app.WaitForShutdownAsync();

record Order(int Id, string Item, decimal Price, DateTime Placed);
