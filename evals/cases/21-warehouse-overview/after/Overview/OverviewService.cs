using Yard.Data;

namespace Yard.Overview;

public sealed record SiteOverview(int FreeBins, int WaitingTrucks);

public sealed class OverviewService(SiteRepository repository)
{
    public async Task<SiteOverview> LoadAsync(int siteId, CancellationToken ct)
    {
        var bins = repository.CountFreeBinsAsync(siteId, ct);
        var trucks = repository.CountWaitingTrucksAsync(siteId, ct);
        await Task.WhenAll(bins, trucks);

        return new SiteOverview(await bins, await trucks);
    }
}
