using Accounts.Queries;

namespace Accounts.Dashboard;

public sealed record DashboardTiles(decimal Balance, int OpenTickets);

public sealed class DashboardService(AccountQueries queries)
{
    public async Task<DashboardTiles> LoadAsync(Guid accountId, CancellationToken ct)
    {
        var balance = await queries.GetBalanceAsync(accountId, ct);
        var tickets = await queries.CountOpenTicketsAsync(accountId, ct);

        return new DashboardTiles(balance, tickets);
    }
}
