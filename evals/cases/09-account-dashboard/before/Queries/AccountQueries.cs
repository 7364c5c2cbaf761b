using Accounts.Data;
using Microsoft.EntityFrameworkCore;

namespace Accounts.Queries;

public sealed class AccountQueries(AccountsDbContext db)
{
    public Task<decimal> GetBalanceAsync(Guid accountId, CancellationToken ct) =>
        db.Charges.Where(c => c.AccountId == accountId && !c.IsPaid).SumAsync(c => c.Amount, ct);

    public Task<int> CountOpenTicketsAsync(Guid accountId, CancellationToken ct) =>
        db.Tickets.CountAsync(t => t.AccountId == accountId && !t.IsClosed, ct);
}
