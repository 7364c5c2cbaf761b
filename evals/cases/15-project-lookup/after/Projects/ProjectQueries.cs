using Microsoft.EntityFrameworkCore;
using Planner.Data;

namespace Planner.Projects;

public sealed class ProjectQueries(PlannerDbContext db)
{
    public Task<Project?> FindAsync(Guid id, CancellationToken ct) =>
        db.Projects
            .AsNoTracking()
            .SingleOrDefaultAsync(p => p.Id == id, ct);

    public Task<int> CountActiveAsync(CancellationToken ct) =>
        db.Projects.CountAsync(p => !p.IsArchived, ct);
}
