// An ASP.NET Core app that serves itself a few requests on loopback, and ends.
using System;
using System.Linq;
using System.Net.Http;
using System.Net.Http.Json;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Logging;

WebApplicationBuilder builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
WebApplication app = builder.Build();
app.MapGet("/orders/{id:int}", (int id) => new Order(id, "tea", 2.5m));
app.MapPost("/orders", (Order order) => Results.Created($"/orders/{order.Id}", order));
await app.StartAsync();

using HttpClient client = new(new SocketsHttpHandler { UseProxy = false });
client.BaseAddress = new Uri(app.Urls.First());
Order? first = await client.GetFromJsonAsync<Order>("/orders/7");
HttpResponseMessage created = await client.PostAsJsonAsync("/orders", first);
Console.WriteLine($"{first} {created.StatusCode}");
await app.StopAsync();

record Order(int Id, string Item, decimal Price);
