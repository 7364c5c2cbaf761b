using Microsoft.EntityFrameworkCore;

namespace Yard.Data;

public sealed class SiteRepository(IDbContextFactory<YardDbContext> contexts)
{
    public async Task<int> CountFreeBinsAsync(int siteId, CancellationToken ct)
    {
        await using var db = await contexts.CreateDbContextAsync(ct);
        return await db.Bins.CountAsync(b => b.SiteId == siteId && !b.IsOccupied, ct);
    }

    public async Task<int> CountWaitingTrucksAsync(int siteId, CancellationToken ct)
    {
        await using var db = await contexts.CreateDbContextAsync(ct);
        return await db.Arrivals.CountAsync(a => a.SiteId == siteId && a.DockedAt == null, ct);
    }
}
