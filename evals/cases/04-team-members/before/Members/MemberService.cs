using Microsoft.EntityFrameworkCore;
using Teamspace.Data;

namespace Teamspace.Members;

public sealed class MemberService(TeamDbContext db)
{
    public Task<List<Member>> ListAsync(Guid teamId, CancellationToken ct) =>
        db.Members
            .AsNoTracking()
            .Where(m => m.TeamId == teamId)
            .OrderBy(m => m.DisplayName)
            .ToListAsync(ct);

    public async Task<bool> RemoveAsync(Guid teamId, Guid userId, CancellationToken ct)
    {
        var affected = await db.Members
            .Where(m => m.TeamId == teamId && m.UserId == userId)
            .ExecuteDeleteAsync(ct);

        return affected > 0;
    }
}
