using Microsoft.EntityFrameworkCore;
using Planner.Tenancy;

namespace Planner.Data;

public sealed record Project(Guid Id, Guid TenantId, string Name, bool IsArchived);

public sealed class PlannerDbContext(DbContextOptions<PlannerDbContext> options, ITenantContext tenant)
    : DbContext(options)
{
    public DbSet<Project> Projects => Set<Project>();

    private Guid CurrentTenantId => tenant.Id;

    protected override void OnModelCreating(ModelBuilder modelBuilder) =>
        modelBuilder.Entity<Project>().HasQueryFilter(p => p.TenantId == CurrentTenantId);
}
