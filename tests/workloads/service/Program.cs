// A service as teams write them: MVC, EF Core on SQLite, and Serilog. It prints its address, and
// serves until /stop is asked for.
using System;
using System.Collections.Generic;
using System.ComponentModel.DataAnnotations;
using System.Linq;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Mvc;
using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Serilog;
using Serilog.Events;

using SqliteConnection database = new("Data Source=:memory:");
database.Open();

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.WebHost.UseUrls(builder.Configuration["urls"] ?? "http://127.0.0.1:0");
builder.Services.AddSerilog(log => log.MinimumLevel.Warning()
    .WriteTo.Console(standardErrorFromLevel: LogEventLevel.Verbose));
builder.Services.AddDbContext<Shop>(options => options.UseSqlite(database));
builder.Services.AddControllers();
WebApplication app = builder.Build();
using (IServiceScope scope = app.Services.CreateScope())
    await scope.ServiceProvider.GetRequiredService<Shop>().Stock();
app.UseSerilogRequestLogging();
app.MapControllers();
app.MapGet("/stop", app.Lifetime.StopApplication);
await app.StartAsync();
Console.WriteLine(app.Urls.First());
await app.WaitForShutdownAsync();

public class Customer
{
    public int Id { get; set; }
    [MaxLength(80)] public required string Name { get; set; }
    public List<Order> Orders { get; } = [];
}

public class Order
{
    public int Id { get; set; }
    public required string Item { get; set; }
    public decimal Price { get; set; }
    public DateTime Placed { get; set; }
    public required Customer Customer { get; set; }
}

public record Receipt(int Id, string Item, decimal Price, string Customer);

public class Shop(DbContextOptions<Shop> options) : DbContext(options)
{
    public DbSet<Customer> Customers => Set<Customer>();
    public DbSet<Order> Orders => Set<Order>();

    public async Task Stock()
    {
        await Database.EnsureCreatedAsync();
        Customer customer = new() { Name = "The corner café" };
        Orders.AddRange(Enumerable.Range(1, 10).Select(day => new Order
        {
            Item = "tea", Price = 2.5m * day, Placed = DateTime.UnixEpoch.AddDays(day), Customer = customer,
        }));
        await SaveChangesAsync();
    }
}

[ApiController, Route("orders")]
public class OrdersController(Shop shop) : ControllerBase
{
    [HttpGet("{count:int}")]
    public Task<List<Receipt>> Latest([Range(1, 100)] int count) =>
        shop.Orders.OrderByDescending(order => order.Placed).Take(count)
            .Select(order => new Receipt(order.Id, order.Item, order.Price, order.Customer.Name))
            .ToListAsync();
}
