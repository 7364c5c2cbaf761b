using Microsoft.EntityFrameworkCore;
using Teamspace.Data;

namespace Teamspace.Members;

public sealed class MemberService(TeamDbContext db, TimeProvider clock)
{
    public Task<List<Member>> ListAsync(Guid teamId, CancellationToken ct) =>
        db.Members
            .AsNoTracking()
            .Where(m => m.TeamId == teamId && m.RemovedAt == null)
            .OrderBy(m => m.DisplayName)
            .ToListAsync(ct);

    public async Task<bool> RemoveAsync(Guid teamId, Guid userId, CancellationToken ct)
    {
        var now = clock.GetUtcNow();
        var affected = await db.Members
            .Where(m => m.TeamId == teamId && m.UserId == userId && m.RemovedAt == null)
            .ExecuteUpdateAsync(s => s.SetProperty(m => m.RemovedAt, now), ct);

        return affected > 0;
    }
}
