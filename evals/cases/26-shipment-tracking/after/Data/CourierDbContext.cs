using Microsoft.EntityFrameworkCore;

namespace Courier.Data;

[Index(nameof(ParcelId), nameof(At))]
public sealed record Scan(long Id, Guid ParcelId, DateTimeOffset At, string Description, bool IsInternal);

public sealed class CourierDbContext(DbContextOptions<CourierDbContext> options) : DbContext(options)
{
    public DbSet<Scan> Scans => Set<Scan>();
}
