using Microsoft.EntityFrameworkCore;

namespace Sales.Data;

public sealed record RepTotals(int RepId, string Region, decimal Revenue, int Deals, decimal Margin);

public sealed class SalesDbContext(DbContextOptions<SalesDbContext> options) : DbContext(options)
{
    public DbSet<RepTotals> Totals => Set<RepTotals>();

    protected override void OnModelCreating(ModelBuilder modelBuilder)
    {
        var totals = modelBuilder.Entity<RepTotals>().HasNoKey().ToView("rep_totals");
        totals.Property(t => t.RepId).HasColumnName("rep_id");
        totals.Property(t => t.Region).HasColumnName("region");
        totals.Property(t => t.Revenue).HasColumnName(Metric.Revenue.Name);
        totals.Property(t => t.Deals).HasColumnName(Metric.Deals.Name);
        totals.Property(t => t.Margin).HasColumnName(Metric.Margin.Name);
    }
}
