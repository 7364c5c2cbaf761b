using Yard.Data;

namespace Yard.Overview;

public sealed record SiteOverview(int FreeBins, int WaitingTrucks);

public sealed class OverviewService(SiteRepository repository)
{
    public async Task<SiteOverview> LoadAsync(int siteId, CancellationToken ct)
    {
        var bins = await repository.CountFreeBinsAsync(siteId, ct);
        var trucks = await repository.CountWaitingTrucksAsync(siteId, ct);

        return new SiteOverview(bins, trucks);
    }
}
