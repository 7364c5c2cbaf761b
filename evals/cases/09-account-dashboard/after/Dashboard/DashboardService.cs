using Accounts.Queries;

namespace Accounts.Dashboard;

public sealed record DashboardTiles(decimal Balance, int OpenTickets);

public sealed class DashboardService(AccountQueries queries)
{
    public async Task<DashboardTiles> LoadAsync(Guid accountId, CancellationToken ct)
    {
        var balance = queries.GetBalanceAsync(accountId, ct);
        var tickets = queries.CountOpenTicketsAsync(accountId, ct);
        await Task.WhenAll(balance, tickets);

        return new DashboardTiles(await balance, await tickets);
    }
}
