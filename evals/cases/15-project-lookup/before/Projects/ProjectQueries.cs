using Microsoft.EntityFrameworkCore;
using Planner.Data;
using Planner.Tenancy;

namespace Planner.Projects;

public sealed class ProjectQueries(PlannerDbContext db, ITenantContext tenant)
{
    public Task<Project?> FindAsync(Guid id, CancellationToken ct) =>
        db.Projects
            .AsNoTracking()
            .Where(p => p.TenantId == tenant.Id)
            .SingleOrDefaultAsync(p => p.Id == id, ct);

    public Task<int> CountActiveAsync(CancellationToken ct) =>
        db.Projects.CountAsync(p => p.TenantId == tenant.Id && !p.IsArchived, ct);
}
