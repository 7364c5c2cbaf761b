using Energy.Data;
using Microsoft.EntityFrameworkCore;

namespace Energy.Tariffs;

public sealed class TariffHistory(EnergyDbContext db)
{
    public async Task<IReadOnlyList<Tariff>> ForPlanAsync(int planId, CancellationToken ct) =>
        await db.Tariffs
            .AsNoTracking()
            .Where(t => t.PlanId == planId)
            .OrderBy(t => t.EffectiveFrom)
            .ToListAsync(ct);
}
