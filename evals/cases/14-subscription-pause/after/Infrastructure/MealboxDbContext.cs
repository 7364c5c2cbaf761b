using Mealbox.Domain;
using Microsoft.EntityFrameworkCore;

namespace Mealbox.Infrastructure;

public sealed class MealboxDbContext(DbContextOptions<MealboxDbContext> options) : DbContext(options)
{
    public DbSet<Subscription> Subscriptions => Set<Subscription>();
    public DbSet<PauseRecord> Pauses => Set<PauseRecord>();

    protected override void OnModelCreating(ModelBuilder modelBuilder) =>
        modelBuilder.Entity<Subscription>().Property(s => s.Version).IsConcurrencyToken();
}
