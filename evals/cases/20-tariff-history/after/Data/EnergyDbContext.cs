using Microsoft.EntityFrameworkCore;

namespace Energy.Data;

[Index(nameof(PlanId), nameof(EffectiveFrom), IsUnique = true)]
public sealed record Tariff(int Id, int PlanId, DateOnly EffectiveFrom, decimal UnitPrice);

public sealed class EnergyDbContext(DbContextOptions<EnergyDbContext> options) : DbContext(options)
{
    public DbSet<Tariff> Tariffs => Set<Tariff>();
}
