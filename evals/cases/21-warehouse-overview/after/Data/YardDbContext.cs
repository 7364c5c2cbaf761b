using Microsoft.EntityFrameworkCore;

namespace Yard.Data;

public sealed record Bin(int Id, int SiteId, bool IsOccupied);

public sealed record Arrival(int Id, int SiteId, DateTimeOffset? DockedAt);

public sealed class YardDbContext(DbContextOptions<YardDbContext> options) : DbContext(options)
{
    public DbSet<Bin> Bins => Set<Bin>();
    public DbSet<Arrival> Arrivals => Set<Arrival>();
}
